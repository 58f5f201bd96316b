package io.chunkwise.index.source;

import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;

import org.lance.FragmentMetadata;

import java.io.IOException;
import java.util.zip.CRC32C;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The last version that a scan has looked at.
 *
 * @param version 0 before the first look
 * @param files a digest of the names of the version's data files, which tells it from the same
 *     version of a dataset that was dropped and made again
 */
@Internal
public record VersionMark(long version, long files) {

    /** Stands in for the digest in old checkpoints that have none. No real digest is negative. */
    static final long UNKNOWN_FILES = -1;

    static final VersionMark NONE = new VersionMark(0, UNKNOWN_FILES);

    static VersionMark of(Snapshot snapshot) throws IOException {
        CRC32C digest = new CRC32C();
        snapshot.fragments().values().forEach(fragment -> add(fragment, digest));
        return new VersionMark(snapshot.version(), digest.getValue());
    }

    boolean describes(Snapshot snapshot) throws IOException {
        return files == UNKNOWN_FILES || equals(of(snapshot));
    }

    /**
     * If a later version starts with exactly this version's fragments, returns their number, and
     * otherwise -1.
     */
    int fragmentsAtStartOf(Snapshot later) throws IOException {
        CRC32C digest = new CRC32C();
        int count = 0;
        for (FragmentMetadata fragment : later.fragments().values()) {
            if (digest.getValue() == files) {
                return count;
            }
            add(fragment, digest);
            count++;
        }
        return digest.getValue() == files ? count : -1;
    }

    private static void add(FragmentMetadata fragment, CRC32C digest) {
        fragment.getFiles().forEach(file -> digest.update(file.getPath().getBytes(UTF_8)));
    }
}
