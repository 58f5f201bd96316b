package io.chunkwise.core.io;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

/** All that a web server tells of a file. */
record HttpStatus(Path path, long length) implements FileStatus {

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
        return 0;
    }

    @Override
    public long getAccessTime() {
        return 0;
    }

    @Override
    public boolean isDir() {
        return false;
    }

    @Override
    public Path getPath() {
        return path;
    }
}
