package io.chunkwise.ndarray.collection;

import io.chunkwise.core.io.FileVersion;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.grid.RegionReader;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A checksum of the cells that one chunk of a variable held, by which a later look can tell whether
 * they have changed. It depends on the stored values alone, and not on chunking or compression.
 *
 * @param cells a box without gaps, in the variable's own dimensions
 * @param fileStamp a hash of the version of the chunk's file. While it stays the same, the cells
 *     need not be decoded again.
 */
@Internal
public record CellSample(String variable, Box cells, long checksum, long fileStamp) {

    /** Samples are taken on the JobManager, whose heap is not sized for data. */
    private static final long LARGEST_CHUNK_BYTES = 64 << 20;

    private static final long LARGEST_CHUNK_BYTES_IN_PARALLEL = 4 << 20;
    private static final Object LARGE_CHUNK_LOCK = new Object();

    /** Looks at cells that are valid only during the call. */
    @FunctionalInterface
    public interface CellReader<T> {
        T read(Region region);
    }

    /** Whether the variable's chunks can be read, and are small enough to sample. */
    public static boolean isPossible(Variable variable) {
        return variable.chunks().refusal().isEmpty()
                && whole(variable).chunkBytes() <= LARGEST_CHUNK_BYTES;
    }

    public static CellSample of(Storage storage, Variable variable, Box cells) throws IOException {
        long stamp = fileStamp(storage, variable, cells);
        return new CellSample(variable.name(), cells, checksum(storage, variable, cells), stamp);
    }

    /** The same sample with its file's present stamp, or null if the cells have changed. */
    public @Nullable CellSample recheck(Storage storage, Dataset dataset) throws IOException {
        Variable now = dataset.variable(variable).orElse(null);
        if (now == null
                || !isPossible(now)
                || now.dimensions().size() != cells.rank()
                || IntStream.range(0, cells.rank())
                        .anyMatch(
                                axis ->
                                        cells.axis(axis).end()
                                                > now.dimensions().get(axis).length())) {
            return null;
        }
        if (fileStamp(storage, now, cells) == fileStamp) {
            return this;
        }
        CellSample again = of(storage, now, cells);
        return again.checksum == checksum ? again : null;
    }

    /** Decodes the cells, one large chunk at a time in this JVM. */
    public static <T> T read(Storage storage, Variable variable, Box cells, CellReader<T> reader)
            throws IOException {
        Placement placement = whole(variable);
        boolean large = placement.chunkBytes() > LARGEST_CHUNK_BYTES_IN_PARALLEL;
        synchronized (large ? LARGE_CHUNK_LOCK : placement) {
            Region region = new RegionReader(storage, placement, 0, new LongAdder()).read(cells);
            try {
                return reader.read(region);
            } finally {
                region.cells().close();
            }
        }
    }

    /** Where a cell is in the region's memory. */
    public static int position(Region region, long[] index) {
        long position = region.base();
        for (int axis = 0; axis < index.length; axis++) {
            position += index[axis] * region.cells().stride(axis);
        }
        return (int) position;
    }

    private static Placement whole(Variable variable) {
        List<Integer> axes = IntStream.range(0, variable.dimensions().size()).boxed().toList();
        return new Placement(variable, axes, /* coordinate= */ false);
    }

    private static long fileStamp(Storage storage, Variable variable, Box cells)
            throws IOException {
        StoredChunk chunk =
                variable.chunks().locate(cells.tiles(variable.chunks().chunkShape()).get(0));
        FileVersion version = chunk == null ? null : storage.version(chunk.file());
        return version == null
                ? 0
                : Objects.hash(version.length(), version.modified(), version.etag());
    }

    private static long checksum(Storage storage, Variable variable, Box cells) throws IOException {
        int last = cells.rank() - 1;
        int lineLength = last < 0 ? 1 : (int) cells.axis(last).size();
        return read(
                storage,
                variable,
                cells,
                region -> {
                    CRC32C sum = new CRC32C();
                    int stride = last < 0 ? 0 : region.cells().stride(last);
                    for (long done = 0, all = cells.size(); done < all; done += lineLength) {
                        int start = position(region, cells.get(done));
                        addLine(sum, variable.type(), region.cells(), start, stride, lineLength);
                    }
                    return sum.getValue();
                });
    }

    private static void addLine(
            CRC32C sum, ElementType type, Cells cells, int start, int stride, int count) {
        for (int i = 0; i < count; i++) {
            if (type.kind() == ElementType.Kind.TEXT) {
                sum.update((cells.texts()[start + i * stride] + '\0').getBytes(UTF_8));
            } else if (stride == type.width()) {
                sum.update(cells.bytes(), start, count * stride);
                return;
            } else {
                sum.update(cells.bytes(), start + i * stride, type.width());
            }
        }
    }

    /** The sampled cells for an error message, such as {@code 'v' at [0, 4) [0, 180)}. */
    public String describe() {
        return "'"
                + variable
                + "' at "
                + String.join(" ", cells.axes().stream().map(IndexRanges::toString).toList());
    }
}
