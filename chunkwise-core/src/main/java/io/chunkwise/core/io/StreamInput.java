package io.chunkwise.core.io;

import org.apache.flink.core.fs.FSDataInputStream;

import java.io.FileNotFoundException;
import java.io.IOException;

/** A file that is read through one of Flink's streams. */
abstract class StreamInput extends FileInput {

    /** The JDK copies each read through a native buffer of the same size. */
    private static final int LONGEST_READ = 256 << 10;

    private final FSDataInputStream in;

    StreamInput(FSDataInputStream in) {
        this.in = in;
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
