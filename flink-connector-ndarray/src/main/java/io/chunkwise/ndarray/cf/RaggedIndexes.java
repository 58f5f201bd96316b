package io.chunkwise.ndarray.cf;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

import static java.util.Objects.requireNonNull;

/**
 * Turns the numbers of rows into indexes along the dimensions of a ragged array. Holds one number
 * for each instance of a contiguous array, and nothing for each observation. Thread-safe.
 */
final class RaggedIndexes {

    private final Storage storage;
    private final Path file;
    private final Map<Dimension, Mapping> mappings = new HashMap<>();
    private final long rows;
    private long bytesLeft = Limits.MAX_UNSIZED_BYTES;

    /** Replaces, in place, each row or index by another, or by {@link CellPicker#NONE}. */
    @FunctionalInterface
    interface Mapping {
        void apply(long[] indexes) throws IOException;
    }

    /**
     * @param samples one sample dimension, or several contiguous ones of one instance dimension
     * @param outer the nestings that enclose that instance dimension, from the inside out
     */
    RaggedIndexes(Storage storage, Path file, List<Nesting> samples, List<Nesting> outer)
            throws IOException {
        this.storage = storage;
        this.file = file;
        Nesting first = samples.get(0);
        Mapping toInstance;
        if (first.contiguous()) {
            List<long[]> starts = new ArrayList<>();
            for (Nesting sample : samples) {
                starts.add(starts(sample));
            }
            long[] rowStarts = samples.size() == 1 ? starts.get(0) : longestOf(starts);
            rows = rowStarts[rowStarts.length - 1];
            toInstance = indexes -> findInstances(rowStarts, indexes);
            for (int i = 0; i < samples.size(); i++) {
                long[] own = starts.get(i);
                // A sample dimension with as many observations as there are rows needs no mapping.
                if (own[own.length - 1] < rows) {
                    mappings.put(
                            samples.get(i).sample(), indexes -> lineUp(rowStarts, own, indexes));
                }
            }
        } else {
            rows = first.sample().length();
            toInstance = samplesToInstances(first);
        }
        if (rows > Long.MAX_VALUE / CellPicker.MOST_PICKS) {
            throw new IOException(
                    file + ": a ragged array has more than the limit of 2^47 observations");
        }
        mappings.put(first.instance(), toInstance);
        for (Nesting nesting : outer) {
            Mapping below = requireNonNull(mappings.get(nesting.sample()));
            Mapping further = samplesToInstances(nesting);
            mappings.put(
                    nesting.instance(),
                    indexes -> {
                        below.apply(indexes);
                        further.apply(indexes);
                    });
        }
    }

    long rows() {
        return rows;
    }

    /** Maps row numbers to the dimension's indexes; null if they are the same. */
    @Nullable Mapping mappingTo(Dimension dimension) {
        return mappings.get(dimension);
    }

    private Mapping samplesToInstances(Nesting nesting) throws IOException {
        if (nesting.contiguous()) {
            long[] starts = starts(nesting);
            return indexes -> findInstances(starts, indexes);
        }
        CellPicker picker = new CellPicker(storage, nesting.link().variable(), 0);
        return indexes -> lookUp(picker, nesting, nesting.instance().length() - 1, indexes);
    }

    /** Where each instance's observations start, and then where the last one's end. */
    private long[] starts(Nesting nesting) throws IOException {
        long[] starts = allocate(nesting.instance().length() + 1);
        CellPicker picker = new CellPicker(storage, nesting.link().variable(), 0);
        long observations = nesting.sample().length();
        for (int done = 0; done < starts.length - 1; ) {
            long[] counts =
                    LongStream.range(
                                    done,
                                    Math.min(
                                            starts.length - 1L,
                                            (long) done + CellPicker.MOST_PICKS))
                            .toArray();
            lookUp(picker, nesting, observations, counts);
            for (long count : counts) {
                starts[done + 1] = starts[done] + Math.max(0, count);
                if (starts[++done] > observations) {
                    throw new IOException(
                            file
                                    + ": the counts in '"
                                    + nesting.link().name()
                                    + "' add up to more than "
                                    + nesting.sample());
                }
            }
        }
        return starts;
    }

    /**
     * Where each instance's rows start, if it has as many rows as its longest run of observations
     * in any sample dimension.
     */
    private long[] longestOf(List<long[]> starts) throws IOException {
        long[] longest = allocate(starts.get(0).length);
        for (int i = 1; i < longest.length; i++) {
            long count = 0;
            for (long[] own : starts) {
                count = Math.max(count, own[i] - own[i - 1]);
            }
            longest[i] = longest[i - 1] + count;
        }
        return longest;
    }

    private long[] allocate(long count) throws IOException {
        bytesLeft -= Limits.product(count, Long.BYTES);
        if (bytesLeft < 0) {
            throw new IOException(
                    file
                            + ": the counts of its ragged arrays are larger than the limit of "
                            + Limits.MAX_UNSIZED_BYTES
                            + " bytes");
        }
        return new long[(int) count];
    }

    /** Replaces each index by the count or index that the nesting's variable has there. */
    private void lookUp(CellPicker picker, Nesting nesting, long largest, long[] indexes)
            throws IOException {
        Field link = nesting.link();
        ElementType type = link.type();
        boolean floating = link.kind() == ValueKind.FLOAT;
        // NetCDF's default fills, which mark room that was set aside and not used.
        long unwritten =
                type.kind() == ElementType.Kind.INT
                        ? (-1L << (type.width() * Byte.SIZE - 1)) + 2
                        : Long.MIN_VALUE;
        Values value = new Values(1);
        picker.pick(
                indexes,
                (from, count, cells, position) -> {
                    link.read(cells, position, 0, 1, value);
                    long number = floating ? (long) value.doubles[0] : value.longs[0];
                    boolean missing = value.nulls[0] || number <= unwritten;
                    if (!missing && (number < 0 || number > largest)) {
                        throw new IOException(
                                file
                                        + ": '"
                                        + link.name()
                                        + "' holds "
                                        + number
                                        + ", which is not between 0 and "
                                        + largest);
                    }
                    Arrays.fill(indexes, from, from + count, missing ? CellPicker.NONE : number);
                });
    }

    private static void findInstances(long[] starts, long[] indexes) {
        int instance = 0;
        for (int i = 0; i < indexes.length; i++) {
            if (indexes[i] == CellPicker.NONE || indexes[i] >= starts[starts.length - 1]) {
                indexes[i] = CellPicker.NONE;
            } else {
                instance = instanceOf(starts, indexes[i], instance);
                indexes[i] = instance;
            }
        }
    }

    /**
     * Replaces each row by its index in one sample dimension, or by {@link CellPicker#NONE} if the
     * row's instance has too few observations there.
     */
    private static void lineUp(long[] rowStarts, long[] starts, long[] rows) {
        int instance = 0;
        for (int i = 0; i < rows.length; i++) {
            instance = instanceOf(rowStarts, rows[i], instance);
            long index = starts[instance] + rows[i] - rowStarts[instance];
            rows[i] = index < starts[instance + 1] ? index : CellPicker.NONE;
        }
    }

    /** The last instance that starts at or before the index, so never an empty one. */
    private static int instanceOf(long[] starts, long index, int likely) {
        if (starts[likely] <= index && index < starts[likely + 1]) {
            return likely;
        }
        int low = 0;
        for (int high = starts.length - 1; high - low > 1; ) {
            int middle = (low + high) >>> 1;
            low = starts[middle] <= index ? middle : low;
            high = starts[middle] <= index ? high : middle;
        }
        return low;
    }
}
