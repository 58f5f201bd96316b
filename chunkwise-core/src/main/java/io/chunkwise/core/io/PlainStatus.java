package io.chunkwise.core.io;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

/** The status of a file that no Flink file system was asked about. */
record PlainStatus(Path path, long length, long modified, boolean folder) implements FileStatus {

    @Override
    public long getLen() {
        return length;
    }

    @Override
    public long getBlockSize() {
        return length;
    }

    @Override
    public short getReplication() {
        return 1;
    }

    @Override
    public long getModificationTime() {
        return modified;
    }

    @Override
    public long getAccessTime() {
        return 0;
    }

    @Override
    public boolean isDir() {
        return folder;
    }

    @Override
    public Path getPath() {
        return path;
    }
}
