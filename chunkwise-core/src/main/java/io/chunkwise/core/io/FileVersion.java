package io.chunkwise.core.io;

import org.apache.flink.annotation.Internal;

/**
 * What tells one content of a file from another.
 *
 * @param length in bytes, or -1 if the storage does not say
 * @param modified in milliseconds since 1970, or 0 if the storage does not say
 * @param etag a web server's name for the content, or empty
 * @param localId a local file's inode and exact time, or empty. Another machine may see the same
 *     file under another id.
 */
@Internal
public record FileVersion(long length, long modified, String etag, String localId) {

    public FileVersion(long length, long modified) {
        this(length, modified, "", "");
    }

    /** Whether both are the same content, judged by the fields that both versions have. */
    public boolean matches(FileVersion other) {
        if (length >= 0 && other.length >= 0 && length != other.length) {
            return false;
        }
        if (!etag.isEmpty() && !other.etag.isEmpty()) {
            return etag.equals(other.etag);
        }
        if (!localId.isEmpty() && !other.localId.isEmpty()) {
            return localId.equals(other.localId);
        }
        // An object store may list milliseconds, and yet give a file's status in whole seconds.
        long unit = modified % 1000 == 0 || other.modified % 1000 == 0 ? 1000 : 1;
        return modified == 0 || other.modified == 0 || modified / unit == other.modified / unit;
    }

    /** The part that holds on every machine, and so may go into a split. */
    public FileVersion portable() {
        return new FileVersion(length, modified, etag, "");
    }
}
