package io.chunkwise.e2e.rig;

import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.ThrowingRunnable;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Stands in front of the S3 server, to count requests and to make them fail. It relays bytes, one
 * request to a connection, because a request's signature covers its headers.
 */
public final class S3Gate implements AutoCloseable {

    /** What becomes of a request. */
    public enum Fate {
        SERVED,
        /** Answered with 403, which no client tries again. */
        DENIED,
        /** Answered with 503, which clients try again. */
        THROTTLED,
        /** The connection closes after the headers and half of the body. */
        CUT
    }

    /**
     * @param target the path and the query, decoded
     * @param head the request line and the headers
     */
    public record Request(String method, String target, String head) {}

    private static final String END_OF_HEAD = "\r\n\r\n";

    private final ServerSocket listener =
            new ServerSocket(0, 256, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Queue<Request> requests = new ConcurrentLinkedQueue<>();
    private final int serverPort;

    private volatile Function<Request, Fate> fates = request -> Fate.SERVED;

    S3Gate(int serverPort) throws IOException {
        this.serverPort = serverPort;
        inBackground(
                () -> {
                    while (true) {
                        Socket client = listener.accept();
                        inBackground(() -> serve(client));
                    }
                });
    }

    /** The requests since the last call. */
    public List<Request> takeRequests() {
        List<Request> taken = new ArrayList<>();
        for (Request request; (request = requests.poll()) != null; ) {
            taken.add(request);
        }
        return taken;
    }

    public void decideBy(Function<Request, Fate> newFates) {
        fates = newFates;
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(listener);
        threads.shutdownNow();
    }

    int port() {
        return listener.getLocalPort();
    }

    private void serve(Socket client) throws IOException {
        try (client) {
            InputStream in = new BufferedInputStream(client.getInputStream());
            String head = readHead(in);
            String[] line = head.split(" ", 3);
            Request request = new Request(line[0], URLDecoder.decode(line[1], UTF_8), head);
            requests.add(request);
            OutputStream out = client.getOutputStream();
            Fate fate = fates.apply(request);
            switch (fate) {
                case DENIED -> refuse(request, "403 Forbidden", "AccessDenied", out);
                case THROTTLED -> refuse(request, "503 Service Unavailable", "SlowDown", out);
                case SERVED, CUT -> relay(head, in, out, fate == Fate.CUT);
            }
        }
    }

    private void relay(String head, InputStream body, OutputStream out, boolean cut)
            throws IOException {
        try (Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
            String last =
                    head.replaceAll("(?i)\r\nConnection: [^\r]*", "")
                            .replace(END_OF_HEAD, "\r\nConnection: close" + END_OF_HEAD);
            server.getOutputStream().write(last.getBytes(ISO_8859_1));
            inBackground(() -> body.transferTo(server.getOutputStream()));
            InputStream response = new BufferedInputStream(server.getInputStream());
            if (cut) {
                out.write(readHead(response).getBytes(ISO_8859_1));
                byte[] content = response.readAllBytes();
                out.write(content, 0, content.length / 2);
            } else {
                response.transferTo(out);
            }
        }
    }

    private static void refuse(Request request, String status, String code, OutputStream out)
            throws IOException {
        String body =
                request.method().equals("HEAD") ? "" : "<Error><Code>" + code + "</Code></Error>";
        String response =
                "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s"
                        .formatted(status, body.length(), body);
        out.write(response.getBytes(ISO_8859_1));
    }

    private static String readHead(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf(END_OF_HEAD, head.length() - END_OF_HEAD.length()) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException();
            }
            head.append((char) next);
        }
        return head.toString();
    }

    private void inBackground(ThrowingRunnable<IOException> work) {
        threads.execute(
                () -> {
                    try {
                        work.run();
                    } catch (IOException closed) {
                        // Either end may hang up at any time, and the other then sees that.
                    }
                });
    }
}
