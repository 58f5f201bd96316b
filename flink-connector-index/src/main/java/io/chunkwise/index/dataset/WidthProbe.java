package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Looks at a few rows of a window before all are read, since Lance tells no row's size beforehand.
 * The last row shows rows that have turned wide, and the others a stretch of wide ones.
 */
@Internal
public final class WidthProbe {

    /** Reads rows, and forgets them. */
    @FunctionalInterface
    public interface Sampler {
        /**
         * @param rows ascending, from the start of the window
         */
        List<Batch> read(int[] rows) throws IOException;
    }

    /** How many rows to read, and the bytes to expect of each. */
    public record Fit(int rows, long rowBytes) {}

    /** A shorter stretch of wide rows may lie between two samples. */
    private static final int STRIDE = 256;

    /** So few rows are read without a look. */
    private static final int FEW = 4;

    private WidthProbe() {}

    /** Halves a window until its rows seem to take no more than twice the target. */
    public static Fit fit(Fit expected, long targetBytes, Sampler sampler) throws IOException {
        int rows = expected.rows();
        for (; rows > FEW; rows /= 2) {
            int last = rows - 1;
            int[] samples =
                    IntStream.iterate(last % STRIDE, row -> row <= last, row -> row + STRIDE)
                            .toArray();
            long limit = Math.max(expected.rowBytes(), 2 * targetBytes / rows);
            // The last alone comes first, or the samples themselves might be too many wide rows.
            if (samples.length <= FEW || meanBytes(sampler, new int[] {last}) <= limit) {
                long rowBytes = Math.max(expected.rowBytes(), meanBytes(sampler, samples));
                if (rowBytes <= limit) {
                    return new Fit(rows, rowBytes);
                }
            }
        }
        return new Fit(
                rows,
                rows == expected.rows()
                        ? expected.rowBytes()
                        : Math.max(expected.rowBytes(), meanBytes(sampler, new int[] {rows - 1})));
    }

    static long meanBytes(Sampler sampler, int[] rows) throws IOException {
        List<Batch> batches = sampler.read(rows);
        long bytes = batches.stream().mapToLong(Batch::bytes).sum();
        batches.forEach(Batch::close);
        return bytes / rows.length;
    }
}
