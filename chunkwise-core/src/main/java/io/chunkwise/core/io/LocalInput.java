package io.chunkwise.core.io;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;

/** An open file on this machine. */
final class LocalInput extends FileInput {

    private final Path path;
    private final RandomAccessFile file;

    LocalInput(Path path) throws FileNotFoundException {
        this.path = path;
        this.file = new RandomAccessFile(path.toFile(), "r");
    }

    @Override
    public void seek(long desired) throws IOException {
        file.seek(desired);
    }

    @Override
    public long getPos() throws IOException {
        return file.getFilePointer();
    }

    @Override
    public int read() throws IOException {
        return file.read();
    }

    @Override
    public int read(byte[] into, int offset, int count) throws IOException {
        if (MappedReads.LINUX_ON_ARM && count >= MappedReads.SHORTEST) {
            long position = getPos();
            long length = Math.min(Math.min(count, MappedReads.LONGEST), file.length() - position);
            if (length >= MappedReads.SHORTEST && MappedReads.isOnDisk(path)) {
                MappedReads.read(file.getChannel(), position, into, offset, (int) length);
                seek(position + length);
                return (int) length;
            }
        }
        return file.read(into, offset, Math.min(count, LONGEST_READ));
    }

    @Override
    long length() throws IOException {
        return Files.size(path);
    }

    @Override
    @Nullable FileVersion version() throws IOException {
        return LocalBackend.currentVersion(path);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
