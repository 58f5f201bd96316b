package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.CellSample;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.ndarray.scan.ScanPlan;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * Looks at a watched dataset's new chunks, to tell whether a writer is done with them. A
 * <i>stamp</i> is a hash of a file's path, length and modification time. The <i>signature</i>
 * combines the stamps, so it changes for as long as a writer is at work.
 */
final class ChunkStamps {

    /**
     * The most new chunks of one variable that are looked at. If there are more, half are the last
     * chunks and half are spread evenly.
     */
    private static final int MOST_CHUNKS = 2048;

    private final Storage storage;
    private final boolean oneFile;
    private final Set<Long> staleStamps;
    private final boolean hasLaterSteps;
    private final List<Long> openChunks = new ArrayList<>();
    private long signature;
    private final List<UnwrittenChunk> unwritten = new ArrayList<>();

    /** The new cells of a chunk that is missing, or that has not been rewritten to hold them. */
    private record UnwrittenChunk(Variable variable, Box cells) {}

    /**
     * @param oneFile whether chunks lie in files whose versions the caller knows already
     * @param staleStamps stamps of chunks as they were before the new steps were written into them
     * @param hasLaterSteps whether later steps have been appended, which rewrites the last chunks
     */
    ChunkStamps(Storage storage, boolean oneFile, List<Long> staleStamps, boolean hasLaterSteps) {
        this.storage = storage;
        this.oneFile = oneFile;
        this.staleStamps = Set.copyOf(staleStamps);
        this.hasLaterSteps = hasLaterSteps;
    }

    /**
     * Adds the chunks under the plan's whole extent. The plan's filter is ignored, because it may
     * have been evaluated on coordinates that are not written yet.
     */
    void add(ScanPlan plan) throws IOException {
        Box extent = plan.extent();
        for (Placement placement : plan.placements()) {
            ChunkGrid chunks = placement.variable().chunks();
            int[] shape = chunks.chunkShape();
            Box cells = placement.project(extent);
            Box positions = cells.tiles(shape);
            Box whole = Box.whole(placement.variable().dimensions());
            if (!hasNewCells(placement, extent) || chunks.refusal().isPresent()) {
                continue;
            }
            Box firstUnwritten = null;
            Box lastUnwritten = null;
            for (long ordinal : ordinals(positions.size())) {
                long[] position = positions.get(ordinal);
                boolean reachesPast = false;
                boolean sharedWithLater = false;
                for (int axis = 0; axis < position.length; axis++) {
                    long end = cells.axis(axis).end();
                    boolean past = (position[axis] + 1) * shape[axis] > end;
                    reachesPast |= past;
                    sharedWithLater |= past && whole.axis(axis).end() > end;
                }
                // Appending later steps rewrites a whole shard, even its chunks that hold none of
                // those steps.
                sharedWithLater |= hasLaterSteps && !Arrays.equals(shape, chunks.fileShape());
                if (!isWritten(chunks.locate(position), reachesPast, sharedWithLater)) {
                    lastUnwritten = cells.within(position, shape);
                    firstUnwritten = firstUnwritten == null ? lastUnwritten : firstUnwritten;
                }
            }
            if (firstUnwritten != null && lastUnwritten != null) {
                unwritten.add(new UnwrittenChunk(placement.variable(), firstUnwritten));
                unwritten.add(new UnwrittenChunk(placement.variable(), lastUnwritten));
            }
        }
    }

    /**
     * Whether the growth gives the variable new cells. It gives none if the variable lacks the
     * dimension that grew.
     */
    static boolean hasNewCells(Placement placement, Box extent) {
        return extent.axes().stream().allMatch(axis -> axis.first() == 0)
                || placement.project(extent).axes().stream()
                        .anyMatch(axis -> !axis.isEmpty() && axis.first() > 0);
    }

    private boolean isWritten(
            @Nullable StoredChunk chunk, boolean reachesPast, boolean sharedWithLater)
            throws IOException {
        if (chunk == null || oneFile) {
            return chunk != null;
        }
        FileStatus status = storage.status(chunk.file());
        if (status == null) {
            return false;
        }
        long stamp = stamp(chunk.file(), status.getLen(), status.getModificationTime());
        signature = mix(signature, sharedWithLater ? 1 : stamp);
        if (reachesPast && !hasLaterSteps) {
            openChunks.add(stamp);
        }
        return !staleStamps.contains(stamp);
    }

    private static long[] ordinals(long count) {
        int half = MOST_CHUNKS / 2;
        return count <= MOST_CHUNKS
                ? LongStream.range(0, count).toArray()
                : LongStream.concat(
                                LongStream.range(0, half).map(i -> i * (count / half)),
                                LongStream.range(count - half, count))
                        .toArray();
    }

    /** Whether every chunk exists, and has been rewritten if it held earlier steps. */
    boolean areWritten() {
        return unwritten.isEmpty();
    }

    /** Samples of each variable's first and last chunk that is not written. */
    List<CellSample> sampleUnwritten() throws IOException {
        List<CellSample> samples = new ArrayList<>();
        for (UnwrittenChunk chunk : unwritten.stream().distinct().toList()) {
            if (CellSample.isPossible(chunk.variable())) {
                samples.add(CellSample.of(storage, chunk.variable(), chunk.cells()));
            }
        }
        return samples;
    }

    long signature() {
        return signature;
    }

    /** The stamps of the chunks that have room for more steps. */
    List<Long> openChunks() {
        return openChunks;
    }

    static long stamp(Path file, long length, long modified) {
        return mix(mix(file.getPath().hashCode(), length), modified);
    }

    static long mix(long hash, long value) {
        return Long.rotateLeft(hash * 0x9E3779B97F4A7C15L, 31) + value;
    }
}
