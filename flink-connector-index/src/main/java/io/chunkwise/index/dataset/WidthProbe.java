package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Looks at a few rows of a window before all are read, since Lance tells no row's size beforehand.
 * Sampling the last row shows whether the rows have become wider, and evenly spaced samples show a
 * stretch of wide rows in the middle.
 */
@Internal
public final class WidthProbe {

    /** Reads sample rows, which are measured and then discarded. */
    @FunctionalInterface
    public interface Sampler {
        /**
         * @param rows ascending, from the start of the window
         */
        List<Batch> read(int[] rows) throws IOException;
    }

    /** How many rows to read, and the bytes to expect of each. */
    public record WindowSize(int rows, long rowBytes) {}

    /** The rows from one sample to the next. A shorter stretch of wide rows may be missed. */
    private static final int STRIDE = 256;

    /** This many rows are read at once without sampling them first. */
    private static final int FEW_ROWS = 4;

    private WidthProbe() {}

    /** Halves a window until its rows seem to take no more than twice the target. */
    public static WindowSize fit(WindowSize expected, long targetBytes, Sampler sampler)
            throws IOException {
        int rows = expected.rows();
        for (; rows > FEW_ROWS; rows /= 2) {
            int last = rows - 1;
            int[] samples =
                    IntStream.iterate(last % STRIDE, row -> row <= last, row -> row + STRIDE)
                            .toArray();
            long limit = Math.max(expected.rowBytes(), 2 * targetBytes / rows);
            // The last row is read alone first, because the samples together might be too large if
            // the rows are wide.
            if (samples.length <= FEW_ROWS || meanBytes(sampler, new int[] {last}) <= limit) {
                long rowBytes = Math.max(expected.rowBytes(), meanBytes(sampler, samples));
                if (rowBytes <= limit) {
                    return new WindowSize(rows, rowBytes);
                }
            }
        }
        return new WindowSize(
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
