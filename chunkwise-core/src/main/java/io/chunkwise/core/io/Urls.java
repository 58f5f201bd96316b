package io.chunkwise.core.io;

import org.apache.flink.core.fs.Path;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.util.Locale;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;

/** URLs as paths. Flink's own constructors would escape their queries and percent signs. */
final class Urls {

    private Urls() {}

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

    static Path child(URI folder, String name) {
        String escaped = URLEncoder.encode(name, UTF_8).replace("+", "%20").replace("%2F", "/");
        return withPath(folder, folder.getRawPath() + "/" + escaped);
    }

    static Path parent(URI file) {
        return withPath(file, file.getRawPath().replaceFirst("/[^/]*$", ""));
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
