package io.chunkwise.core.merge;

import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Scratch files of records, laid out as they are in memory. */
final class RecordFiles implements KWayMerge.SpillFormat<RecordCursor> {

    static final int BUFFER = 32 << 10;

    @Override
    public void write(LoserTree<RecordCursor> records, Path file) throws IOException {
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file), BUFFER)) {
            for (RecordCursor next = records.next(); next != null; next = records.next()) {
                out.write(
                        next.array(),
                        next.keyOffset() - RecordCursor.HEADER,
                        RecordCursor.HEADER + next.keyLength() + next.valueLength());
            }
        }
    }

    @Override
    public RecordCursor read(Path file) throws IOException {
        return new FileCursor(file);
    }

    private static final class FileCursor extends RecordCursor {
        private final Path file;
        private final InputStream in;
        private byte[] buffer = new byte[BUFFER];
        private int position;
        private int end;

        FileCursor(Path file) throws IOException {
            this.file = file;
            this.in = Files.newInputStream(file);
        }

        @Override
        public boolean advance() throws IOException {
            if (!has(HEADER) && position == end) {
                return false;
            }
            require(HEADER);
            pointTo(buffer, position);
            int length = HEADER + keyLength() + valueLength();
            require(length);
            pointTo(buffer, position);
            position += length;
            return true;
        }

        private void require(int bytes) throws IOException {
            if (!has(bytes)) {
                throw new EOFException(file + ": the scratch file is truncated");
            }
        }

        private boolean has(int bytes) throws IOException {
            if (end - position < bytes) {
                byte[] target = bytes > buffer.length ? new byte[bytes] : buffer;
                System.arraycopy(buffer, position, target, 0, end - position);
                buffer = target;
                end -= position;
                position = 0;
                end += in.readNBytes(buffer, end, buffer.length - end);
            }
            return end - position >= bytes;
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }
}
