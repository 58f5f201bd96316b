package io.chunkwise.core.io;

import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;

/** A file that is read through one of Flink's streams. */
final class FlinkInput extends FileInput {

    private final FileSystem fileSystem;
    private final Path file;
    private final FSDataInputStream in;

    FlinkInput(FileSystem fileSystem, Path file) throws IOException {
        this.fileSystem = fileSystem;
        this.file = file;
        this.in = fileSystem.open(file);
    }

    @Override
    long length() throws IOException {
        return Storage.wrapUnchecked(() -> fileSystem.getFileStatus(file)).getLen();
    }

    @Override
    @Nullable FileVersion version() {
        return null;
    }

    @Override
    public void seek(long desired) throws IOException {
        in.seek(desired);
    }

    @Override
    public long getPos() throws IOException {
        return in.getPos();
    }

    @Override
    public int read() throws IOException {
        return in.read();
    }

    @Override
    public int read(byte[] into, int offset, int count) throws IOException {
        try {
            return in.read(into, offset, Math.min(count, LONGEST_READ));
        } catch (FileNotFoundException e) {
            // The file existed when it was opened, so the caller must not mistake it for a file
            // that was never written.
            throw new IOException("the file was deleted while it was read", e);
        }
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
