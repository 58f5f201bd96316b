package io.chunkwise.cli;

import org.jspecify.annotations.Nullable;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.Objects;

/** Standard output that remembers why a write failed, which a PrintWriter does not tell. */
final class StandardOutput extends FilterOutputStream {

    private volatile @Nullable IOException failure;

    StandardOutput() {
        super(new FileOutputStream(FileDescriptor.out));
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        try {
            out.write(bytes, offset, length);
        } catch (IOException e) {
            failure = e;
            throw e;
        }
    }

    @Nullable IOException failure() {
        return failure;
    }

    /**
     * Whether a failure only says that a pipe's reader, such as {@code head}, has closed the pipe.
     * Java gives no error code and the message depends on the locale, so this breaks a pipe of its
     * own and compares the two messages.
     */
    static boolean isBrokenPipe(Throwable failure) {
        try {
            Pipe pipe = Pipe.open();
            pipe.source().close();
            try (Pipe.SinkChannel sink = pipe.sink()) {
                sink.write(ByteBuffer.allocate(1));
            }
            return false;
        } catch (IOException broken) {
            return Objects.equals(broken.getMessage(), failure.getMessage());
        }
    }
}
