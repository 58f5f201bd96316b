package io.chunkwise.ndarray.format.grib;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Limits;

import java.io.IOException;

/** Reads headers through one small window, so that the data between them is never fetched. */
final class HeaderReader {

    /** Enough for the headers of most messages. */
    private static final int SMALL_WINDOW = 1 << 10;

    private static final int LARGE_WINDOW = 256 << 10;

    /**
     * For messages below this size, a request for each costs more than reading through their data.
     */
    private static final int SMALL_MESSAGE = 8 << 10;

    private final InputFile file;
    private int windowBytes = SMALL_WINDOW;
    private byte[] window = {};
    private long windowStart;

    HeaderReader(InputFile file) {
        this.file = file;
    }

    InputFile file() {
        return file;
    }

    void expectMessagesOf(long bytes) {
        windowBytes = bytes < SMALL_MESSAGE ? LARGE_WINDOW : SMALL_WINDOW;
    }

    /** The result stays valid after further reads. */
    Section read(long offset, long count) throws IOException {
        file.requireRange(offset, count);
        if (count > Limits.MAX_METADATA_BYTES) {
            throw new MalformedMessageException("a header is larger than the limit of 32 MiB");
        }
        if (offset < windowStart || offset + count > windowStart + window.length) {
            try (Bytes bytes =
                    file.read(offset, Math.min(count + windowBytes, file.length() - offset))) {
                window = new byte[bytes.length()];
                bytes.buffer().get(window);
                windowStart = offset;
            }
        }
        return new Section(Bytes.wrap(window).borrow((int) (offset - windowStart), (int) count));
    }
}
