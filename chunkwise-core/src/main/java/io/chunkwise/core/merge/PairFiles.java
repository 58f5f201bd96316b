package io.chunkwise.core.merge;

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

    /** A block as it is read, and as numbers. */
    static final int READER_BYTES = 2 * BLOCK_BYTES;

    @Override
    public void write(LoserTree<PairCursor> pairs, Path file) throws IOException {
        ByteBuffer block = newBlock();
        try (OutputStream out = Files.newOutputStream(file)) {
            for (PairCursor pair = pairs.next(); pair != null; pair = pairs.next()) {
                if (!block.hasRemaining()) {
                    out.write(block.clear().array());
                }
                block.putLong(pair.prefix()).putLong(pair.value());
            }
            out.write(block.array(), 0, block.position());
        }
    }

    @Override
    public PairCursor read(Path file) throws IOException {
        ByteBuffer block = newBlock();
        InputStream in = Files.newInputStream(file);
        return new PairCursor(new long[BLOCK_PAIRS], new long[BLOCK_PAIRS], 0) {
            @Override
            int refill() throws IOException {
                int count =
                        in.readNBytes(block.clear().array(), 0, BLOCK_BYTES) / PairSort.PAIR_BYTES;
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

    private static ByteBuffer newBlock() {
        return ByteBuffer.allocate(BLOCK_BYTES).order(ByteOrder.nativeOrder());
    }
}
