package io.chunkwise.core.io;

import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A file on a web server. Each read is one ranged request, so read in large steps. Only a 404 is a
 * {@link FileNotFoundException}, and it is thrown at the first read. Once an answer has told the
 * file's version, a later read fails if it finds another version.
 */
final class HttpInput extends FileInput {

    private static final int ATTEMPTS = 5;
    private static final int FIRST_PAUSE_MILLIS = 100;
    private static final int TIMEOUT_MILLIS = 30_000;
    private static final int MOST_REDIRECTS = 5;
    private static final int RANGE_NOT_SATISFIABLE = 416;
    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
    private static final Set<Integer> TRANSIENT_FAILURES = Set.of(408, 429, 500, 502, 503, 504);
    private static final Pattern CONTENT_RANGE =
            Pattern.compile("bytes (\\d{1,18})-(\\d{1,18})/(\\d{1,18}|\\*)");

    /** A server that ignores Range sends a file from its start again for every read. */
    private static final long LONGEST_WITHOUT_RANGES = 64 << 20;

    /** A server that asks for a longer pause than this fails the read at once. */
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(2);

    private final Path file;
    private long position;

    /** The file's length, or -1 until a response tells it. */
    private long length = -1;

    /** The version that the first answer came from. */
    private @Nullable FileVersion version;

    /** An answer that asking again would not change. */
    private static final class Refusal extends IOException {
        private static final long serialVersionUID = 1L;

        Refusal(String problem) {
            super(problem);
        }
    }

    /** An answer that says to try again, after at least this pause. */
    private static final class Busy extends IOException {
        private static final long serialVersionUID = 1L;

        private final Duration pause;

        Busy(String problem, Duration pause) {
            super(problem);
            this.pause = pause;
        }
    }

    HttpInput(Path file) {
        this.file = file;
    }

    @Override
    long length() throws IOException {
        requireExists();
        return length;
    }

    /** Asks with a GET, since a signed URL allows no HEAD. */
    @Override
    void requireExists() throws IOException {
        if (length < 0) {
            fetch(0, new byte[1], 0, 1);
        }
        if (length < 0) {
            throw new IOException("the server does not tell the file's length");
        }
    }

    @Override
    @Nullable FileVersion version() {
        return version;
    }

    @Override
    public void seek(long desired) {
        position = desired;
    }

    @Override
    public long getPos() {
        return position;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] into, int offset, int count) throws IOException {
        if (count == 0) {
            return 0;
        }
        int received = length >= 0 && position >= length ? 0 : fetch(position, into, offset, count);
        position += received;
        return received == 0 ? -1 : received;
    }

    /** The number of bytes received, which is 0 only at the file's end. */
    private int fetch(long from, byte[] into, int offset, int count) throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                HttpURLConnection response = request(from, count);
                int received = receive(response, from, into, offset, count);
                noteVersion(response);
                return received;
            } catch (FileNotFoundException
                    | ForbiddenException
                    | FileChangedException
                    | Refusal e) {
                throw e;
            } catch (IOException e) {
                if (attempt == ATTEMPTS) {
                    throw new IOException(ATTEMPTS + " attempts failed, the last with " + e, e);
                }
                pause(
                        e instanceof Busy busy ? busy.pause.toMillis() : 0,
                        FIRST_PAUSE_MILLIS << (attempt - 1));
            }
        }
    }

    /** The versions are compared here too, because many servers ignore If-Match. */
    private void noteVersion(HttpURLConnection response) throws FileChangedException {
        String etag = response.getHeaderField("ETag");
        FileVersion answered =
                new FileVersion(length, response.getLastModified(), etag == null ? "" : etag, "");
        if (version != null && !version.matches(answered)) {
            throw versionChanged();
        }
        version = version == null || version.length() < 0 ? answered : version;
    }

    private FileChangedException versionChanged() {
        return new FileChangedException(file, "the server now has another version of the file");
    }

    /** Requests a range, and returns the response after any redirects. */
    private HttpURLConnection request(long from, int count) throws IOException {
        URI target = file.toUri();
        for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
            HttpURLConnection connection =
                    (HttpURLConnection) URI.create(target.toASCIIString()).toURL().openConnection();
            connection.setConnectTimeout(TIMEOUT_MILLIS);
            connection.setReadTimeout(TIMEOUT_MILLIS);
            // The JDK would not follow a redirect from http to https.
            connection.setInstanceFollowRedirects(false);
            connection.setRequestProperty("Accept", "*/*");
            connection.setRequestProperty("Accept-Encoding", "identity");
            connection.setRequestProperty("Range", "bytes=" + from + "-" + (from + count - 1));
            // A weak ETag, which starts with W/, never satisfies If-Match.
            if (version != null && version.etag().startsWith("\"")) {
                connection.setRequestProperty("If-Match", version.etag());
            }
            if (!REDIRECTS.contains(connection.getResponseCode())) {
                return connection;
            }
            target = redirectTarget(target, connection.getHeaderField("Location"));
            discard(connection);
        }
        throw new Refusal("the server redirects more than " + MOST_REDIRECTS + " times");
    }

    private static URI redirectTarget(URI from, @Nullable String location) throws Refusal {
        if (location == null) {
            throw new Refusal("the server redirects, but does not say where to");
        }
        try {
            URI to = from.resolve(new URI(location));
            String scheme = to.getScheme();
            if (!"https".equalsIgnoreCase(scheme) && !from.getScheme().equalsIgnoreCase(scheme)) {
                throw new Refusal(
                        "the server redirects from " + from.getScheme() + " to " + scheme);
            }
            return to;
        } catch (URISyntaxException e) {
            throw new Refusal("the server redirects to an invalid URL: " + e.getReason());
        }
    }

    private int receive(HttpURLConnection response, long from, byte[] into, int offset, int count)
            throws IOException {
        int status = response.getResponseCode();
        if (status != HttpURLConnection.HTTP_OK && status != HttpURLConnection.HTTP_PARTIAL) {
            discard(response);
            if (status == RANGE_NOT_SATISFIABLE) {
                length = from == 0 ? 0 : length;
                return 0;
            }
            throw failure(response, status);
        }
        try (InputStream body = response.getInputStream()) {
            String encoding = response.getContentEncoding();
            if (encoding != null && !encoding.equalsIgnoreCase("identity")) {
                throw new Refusal("the server sends it with the Content-Encoding " + encoding);
            }
            if (status == HttpURLConnection.HTTP_OK) {
                return receiveFromWhole(response, body, from, into, offset, count);
            }
            String stated = String.valueOf(response.getHeaderField("Content-Range"));
            Matcher range = CONTENT_RANGE.matcher(stated);
            if (!range.matches()
                    || Long.parseLong(range.group(1)) != from
                    || Long.parseLong(range.group(2)) < from) {
                throw new Refusal(
                        "the server answers a request from byte "
                                + from
                                + " with the range "
                                + stated);
            }
            length = range.group(3).equals("*") ? length : Long.parseLong(range.group(3));
            int sent = (int) Math.min(count, Long.parseLong(range.group(2)) - from + 1);
            return readFully(body, into, offset, sent);
        }
    }

    private IOException failure(HttpURLConnection response, int status) {
        String problem = "the server answers with HTTP " + status;
        if (TRANSIENT_FAILURES.contains(status)) {
            Duration pause = retryAfter(response);
            return pause.compareTo(LONGEST_PAUSE) <= 0
                    ? new Busy(problem, pause)
                    : new Refusal(problem + ", and asks to wait " + pause.toSeconds() + " s");
        }
        return switch (status) {
            case HttpURLConnection.HTTP_NOT_FOUND ->
                    version == null ? new FileNotFoundException(problem) : versionChanged();
            case HttpURLConnection.HTTP_PRECON_FAILED -> versionChanged();
            case HttpURLConnection.HTTP_BAD_REQUEST,
                    HttpURLConnection.HTTP_UNAUTHORIZED,
                    HttpURLConnection.HTTP_FORBIDDEN ->
                    new ForbiddenException(problem);
            default -> new Refusal(problem);
        };
    }

    /** Retry-After holds a number of seconds, or a time on the server's clock. */
    private static Duration retryAfter(HttpURLConnection response) {
        long seconds = response.getHeaderFieldLong("Retry-After", -1);
        if (seconds >= 0) {
            return Duration.ofSeconds(seconds);
        }
        long now = response.getHeaderFieldDate("Date", System.currentTimeMillis());
        return Duration.ofMillis(Math.max(0, response.getHeaderFieldDate("Retry-After", 0) - now));
    }

    private int receiveFromWhole(
            HttpURLConnection response,
            InputStream body,
            long from,
            byte[] into,
            int offset,
            int count)
            throws IOException {
        long stated = response.getContentLengthLong();
        if (stated < 0) {
            byte[] all = body.readNBytes((int) LONGEST_WITHOUT_RANGES + 1);
            requireSmall(all.length);
            return readRange(new ByteArrayInputStream(all), all.length, from, into, offset, count);
        }
        if (from > 0) {
            requireSmall(stated);
        }
        return readRange(body, stated, from, into, offset, count);
    }

    private int readRange(
            InputStream whole, long wholeLength, long from, byte[] into, int offset, int count)
            throws IOException {
        length = wholeLength;
        if (from >= length) {
            return 0;
        }
        whole.skipNBytes(from);
        return readFully(whole, into, offset, (int) Math.min(count, length - from));
    }

    private static void requireSmall(long length) throws Refusal {
        if (length > LONGEST_WITHOUT_RANGES) {
            throw new Refusal(
                    "the server ignores Range, and the file is larger than the limit of 64 MiB for such a server");
        }
    }

    private static int readFully(InputStream body, byte[] into, int offset, int count)
            throws IOException {
        if (body.readNBytes(into, offset, count) < count) {
            throw new EOFException("the response is cut short");
        }
        return count;
    }

    /** Closing the body, rather than disconnecting, keeps the connection for the next request. */
    private static void discard(HttpURLConnection response) throws IOException {
        InputStream body =
                response.getResponseCode() < HttpURLConnection.HTTP_BAD_REQUEST
                        ? response.getInputStream()
                        : response.getErrorStream();
        if (body != null) {
            body.close();
        }
    }

    /** The random part keeps a reader's threads from all coming back at once. */
    private static void pause(long askedMillis, int backOffMillis) throws InterruptedIOException {
        try {
            Thread.sleep(
                    Math.max(askedMillis, backOffMillis)
                            + ThreadLocalRandom.current().nextInt(backOffMillis / 2));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted between attempts");
        }
    }
}
