package io.chunkwise.core.merge;

import io.chunkwise.core.io.NamedOutput;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;

/** Scratch files of pairs. */
final class PairFiles implements KWayMerge.SpillFormat<PairCursor> {

    private static final int BLOCK_PAIRS = 1 << 11;
    private static final int BLOCK_BYTES = BLOCK_PAIRS * PairSort.PAIR_BYTES;

    /** What one reader holds: a block of bytes, and the same block as arrays of numbers. */
    static final int READER_BYTES = 2 * BLOCK_BYTES;

    @Override
    public void write(LoserTree<PairCursor> pairs, Path file) throws IOException {
        byte[] bytes = new byte[BLOCK_BYTES];
        ByteBuffer block = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
        try (OutputStream out = NamedOutput.local(file)) {
            for (PairCursor pair = pairs.next(); pair != null; pair = pairs.next()) {
                if (!block.hasRemaining()) {
                    out.write(bytes);
                    block.clear();
                }
                block.putLong(pair.prefix()).putLong(pair.value());
            }
            out.write(bytes, 0, block.position());
        }
    }

    @Override
    public PairCursor read(Path file) throws IOException {
        byte[] bytes = new byte[BLOCK_BYTES];
        ByteBuffer block = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
        InputStream in = Files.newInputStream(file);
        return new PairCursor(new long[BLOCK_PAIRS], new long[BLOCK_PAIRS], 0) {
            @Override
            int refill() throws IOException {
                int count = in.readNBytes(bytes, 0, BLOCK_BYTES) / PairSort.PAIR_BYTES;
                block.clear();
                for (int i = 0; i < count; i++) {
                    keys[i] = block.getLong();
                    values[i] = block.getLong();
                }
                return count;
            }

            @Override
            public void close() throws IOException {
                in.close();
            }
        };
    }
}
