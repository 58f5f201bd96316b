package io.chunkwise.core.io;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Files on a web server, which has no folders. It builds its own paths, because Flink's
 * constructors would escape a URL's query and percent signs.
 */
enum HttpBackend implements Backend {
    INSTANCE;

    static boolean isUrl(String text) {
        return text.matches("(?is)https?://.*");
    }

    /** Its errors leave out the URL, which may hold a secret. */
    static Path parse(String text) {
        URI uri;
        try {
            uri = new URI(text.replace(" ", "%20"));
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(
                    "The URL is invalid: " + e.getReason() + " at index " + e.getIndex() + ".");
        }
        String authority = uri.getRawAuthority();
        checkArgument(authority != null, "The URL names no host.");
        checkArgument(
                !requireNonNull(authority).contains("@"),
                "A URL with a user name or password cannot be read.");
        return withPath(uri, uri.getRawPath().replaceFirst("/+$", ""));
    }

    @Override
    public boolean isRemote() {
        return true;
    }

    @Override
    public boolean hasFolders() {
        return false;
    }

    @Override
    public boolean isWritable() {
        return false;
    }

    @Override
    public @Nullable PlainStatus status(Path path) throws IOException {
        try (HttpInput in = new HttpInput(path)) {
            in.requireExists();
            return new PlainStatus(path, requireNonNull(in.version()), /* folder= */ false);
        } catch (FileNotFoundException e) {
            return null;
        }
    }

    @Override
    public List<FileStatus> list(Path folder) throws IOException {
        throw new IOException(
                "a web server lists no folders, so a Zarr store there needs consolidated metadata");
    }

    @Override
    public FileInput open(Path file) {
        return new HttpInput(file);
    }

    @Override
    public String format(Path path) {
        return path.toUri().toString();
    }

    @Override
    public Path child(Path folder, String name) {
        String escaped = URLEncoder.encode(name, UTF_8).replace("+", "%20").replace("%2F", "/");
        return withPath(folder.toUri(), folder.toUri().getRawPath() + "/" + escaped);
    }

    @Override
    public Path parent(Path file) {
        return withPath(file.toUri(), file.toUri().getRawPath().replaceFirst("/[^/]*$", ""));
    }

    /** Keeps the query, since a token for a folder is sent with each of its files. */
    private static Path withPath(URI uri, String rawPath) {
        return new Path(
                URI.create(
                        uri.getScheme().toLowerCase(Locale.ROOT)
                                + "://"
                                + uri.getRawAuthority()
                                + rawPath
                                + (uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery())));
    }
}
