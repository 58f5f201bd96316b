package io.chunkwise.core.io;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.function.SupplierWithException;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;

/** A stream to a file, whose errors name that file: a full disk says only that it is full. */
@Internal
public final class NamedOutput extends OutputStream {

    /** The JDK copies each write through a native buffer of the same size, and keeps it. */
    private static final int STEP = 256 << 10;

    private final Object file;
    private final OutputStream out;
    private long length;

    /**
     * @param file the file's name in errors
     */
    public NamedOutput(Object file, SupplierWithException<OutputStream, IOException> opener)
            throws IOException {
        this.file = file;
        try {
            this.out = opener.get();
        } catch (IOException e) {
            throw failure(file, e);
        }
    }

    public static NamedOutput local(java.nio.file.Path file) throws IOException {
        return new NamedOutput(file, () -> Files.newOutputStream(file));
    }

    /** The bytes that were written so far. */
    public long length() {
        return length;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] data, int offset, int count) throws IOException {
        try {
            for (int done = 0; done < count; done += STEP) {
                out.write(data, offset + done, Math.min(STEP, count - done));
            }
        } catch (IOException e) {
            throw failure(file, e);
        }
        length += count;
    }

    @Override
    public void close() throws IOException {
        try {
            out.close();
        } catch (IOException e) {
            throw failure(file, e);
        }
    }

    private static IOException failure(Object file, IOException cause) {
        return new IOException(file + ": cannot be written: " + cause, cause);
    }
}
