package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.layout.BucketFile;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The state of a table when an overwrite was planned. The commit fails if a partition that it
 * replaces has changed since.
 *
 * @param fingerprints the {@link #fingerprint} of each partition that had files
 * @param alwaysReplaced the partitions that are replaced even if no row is written to them
 */
record PlannedOverwrite(Map<String, String> fingerprints, List<String> alwaysReplaced)
        implements Serializable {

    /** Changes whenever a partition gains or loses a file. */
    static String fingerprint(List<BucketFile> files) {
        String listing =
                files.stream()
                        .map(file -> file.name() + "\0" + file.length())
                        .sorted()
                        .collect(Collectors.joining("\0"));
        return UUID.nameUUIDFromBytes(listing.getBytes(UTF_8)).toString();
    }
}
