package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Works around lance-format/lance#7538: Lance 7.0.0 fails to decode a batch of nested lists that
 * spans two pages of a file. Lance does not tell where pages end, but a single row never spans two
 * pages.
 */
@Internal
public final class PageBoundaries {

    private PageBoundaries() {}

    /** Reads the rows from one index up to another. */
    @FunctionalInterface
    public interface RowsReader {
        List<Batch> read(int from, int to) throws IOException;
    }

    /** Reads the rows at once, or else in halves, until each part lies within a page. */
    public static List<Batch> readAround(int from, int to, RowsReader reader) throws IOException {
        try {
            return reader.read(from, to);
        } catch (IOException e) {
            if (to - from < 2 || !mayHaveCaused(e)) {
                throw e;
            }
        }
        int middle = (from + to) >>> 1;
        List<Batch> batches = new ArrayList<>(readAround(from, middle, reader));
        try {
            batches.addAll(readAround(middle, to, reader));
            return batches;
        } catch (IOException | RuntimeException e) {
            batches.forEach(Batch::close);
            throw e;
        }
    }

    public static boolean mayHaveCaused(IOException failure) {
        return String.valueOf(failure.getMessage()).contains("Error decoding batch");
    }
}
