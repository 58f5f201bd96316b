package io.chunkwise.testing;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import org.jspecify.annotations.Nullable;

import javax.net.ssl.SSLContext;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Serves a folder on the loopback address, as well or as badly as a test asks. */
public final class WebServer implements AutoCloseable {

    private static final Pattern RANGE = Pattern.compile("bytes=(\\d+)-(\\d+)");

    private final Path folder;
    private final Ranges ranges;
    private final HttpServer server;
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final LongAdder bytesSent = new LongAdder();
    private volatile Interceptor interceptor = exchange -> false;

    /** What the server makes of a Range header. */
    public enum Ranges {
        HONOURED,
        /** Honoured, with at most 1000 bytes in an answer. */
        SHORTENED,
        IGNORED,
        /** Ignored, in an answer that does not state its length. */
        IGNORED_IN_CHUNKS
    }

    /**
     * Sees each request before the server does, and returns whether it has answered the request
     * itself.
     */
    @FunctionalInterface
    public interface Interceptor {
        boolean answers(HttpExchange exchange) throws IOException;
    }

    public WebServer(Path folder, Ranges ranges) throws IOException {
        this(folder, ranges, null);
    }

    /**
     * @param tls makes it an https server
     */
    public WebServer(Path folder, Ranges ranges, @Nullable SSLContext tls) throws IOException {
        // Otherwise each answer waits for a delayed acknowledgement.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        this.folder = folder;
        this.ranges = ranges;
        InetSocketAddress address =
                new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0);
        if (tls == null) {
            this.server = HttpServer.create(address, 0);
        } else {
            HttpsServer secure = HttpsServer.create(address, 0);
            secure.setHttpsConfigurator(new HttpsConfigurator(tls));
            this.server = secure;
        }
        server.createContext("/", this::answer);
        server.start();
    }

    public String url(String name) {
        String scheme = server instanceof HttpsServer ? "https" : "http";
        return scheme + "://127.0.0.1:" + server.getAddress().getPort() + "/" + name;
    }

    public void intercept(Interceptor first) {
        interceptor = first;
    }

    /** Each path and query, as it was sent. */
    public List<String> requests() {
        return requests;
    }

    public long bytesSent() {
        return bytesSent.sum();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            requests.add(exchange.getRequestURI().toString());
            if (interceptor.answers(exchange)) {
                return;
            }
            Path file = folder.resolve(exchange.getRequestURI().getPath().substring(1));
            if (!Files.isRegularFile(file)) {
                exchange.sendResponseHeaders(Files.isDirectory(file) ? 403 : 404, -1);
                return;
            }
            byte[] content = Files.readAllBytes(file);
            Instant modified = Files.getLastModifiedTime(file).toInstant();
            exchange.getResponseHeaders().set("ETag", "\"" + modified + "\"");
            exchange.getResponseHeaders()
                    .set(
                            "Last-Modified",
                            DateTimeFormatter.RFC_1123_DATE_TIME.format(
                                    modified.atOffset(ZoneOffset.UTC)));
            Matcher range = RANGE.matcher(exchange.getRequestHeaders().getFirst("Range"));
            int start = 0;
            long end = content.length;
            if (ranges == Ranges.IGNORED
                    || ranges == Ranges.IGNORED_IN_CHUNKS
                    || !range.matches()) {
                exchange.sendResponseHeaders(200, ranges == Ranges.IGNORED ? end : 0);
            } else if (Long.parseLong(range.group(1)) >= end) {
                exchange.sendResponseHeaders(416, -1);
                return;
            } else {
                start = Integer.parseInt(range.group(1));
                end =
                        Math.min(
                                Math.min(end, Long.parseLong(range.group(2)) + 1),
                                ranges == Ranges.SHORTENED ? start + 1000L : end);
                exchange.getResponseHeaders()
                        .set(
                                "Content-Range",
                                "bytes " + start + "-" + (end - 1) + "/" + content.length);
                exchange.sendResponseHeaders(206, end - start);
            }
            bytesSent.add(end - start);
            exchange.getResponseBody().write(content, start, (int) end - start);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
