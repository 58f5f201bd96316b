package io.chunkwise.ndarray.grid;

import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Chooses the shape of a block, which is the unit of prefetching and of splits. The <i>lead</i>
 * variables, which are the data variables with the most dimensions, decide the shape. Where they
 * are chunked alike a block is their chunk, so rows view decoded chunks and nothing is copied.
 */
@Internal
public final class BlockShapes {

    /** Small chunks of one file are fetched together up to this size. */
    private static final long GROWN_BYTES = 1 << 20;

    /**
     * A block grows up to this many cells along a dimension that the lead variables lack, where
     * their values only repeat.
     */
    private static final long GROWN_CELLS = 1 << 20;

    /** Differently chunked variables are assembled into blocks of up to this size. */
    private static final long ASSEMBLED_BYTES = 16 << 20;

    private final List<Dimension> grid;
    private final List<Placement> placements;
    private final List<Placement> leadVariables;
    private final int[] shape;

    private BlockShapes(List<Dimension> grid, List<Placement> placements) {
        this.grid = grid;
        this.placements = placements;
        List<Placement> data =
                placements.stream().filter(placement -> !placement.coordinate()).toList();
        int rank = data.stream().mapToInt(BlockShapes::rank).max().orElse(0);
        this.leadVariables = data.stream().filter(placement -> rank(placement) == rank).toList();
        this.shape = new int[grid.size()];
    }

    public static int[] choose(List<Dimension> grid, List<Placement> placements) {
        return choose(grid, placements, new int[grid.size()]);
    }

    /**
     * @param joinedChunks the lengths of the chunks of other datasets that are read with each
     *     block, or 0
     */
    public static int[] choose(
            List<Dimension> grid, List<Placement> placements, int[] joinedChunks) {
        BlockShapes shapes = new BlockShapes(grid, placements);
        shapes.choose();
        while (shapes.widenToward(joinedChunks)) {
            // Each step halves how often a joined chunk is decoded.
        }
        return shapes.shape;
    }

    /**
     * Doubles the dimension along which a joined chunk spans the most blocks, if the block has
     * room.
     */
    private boolean widenToward(int[] joinedChunks) {
        int axis =
                IntStream.range(0, shape.length)
                        .filter(along -> shape[along] < clamp(along, joinedChunks[along]))
                        .boxed()
                        .max(
                                Comparator.comparingDouble(
                                        along -> (double) joinedChunks[along] / shape[along]))
                        .orElse(-1);
        if (axis < 0
                || 2 * bytes(leadVariables) > ASSEMBLED_BYTES
                || Limits.product(IntStream.of(shape).asLongStream().toArray()) > 2 * GROWN_CELLS) {
            return false;
        }
        shape[axis] = clamp(axis, 2L * shape[axis]);
        return true;
    }

    private void choose() {
        Arrays.setAll(
                shape,
                axis -> clamp(axis, leadChunks(axis).reduce(1, BlockShapes::commonMultiple)));
        if (bytes(leadVariables) > ASSEMBLED_BYTES) {
            Arrays.setAll(shape, axis -> clamp(axis, leadChunks(axis).max().orElse(1)));
        }
        while (bytes(leadVariables) > ASSEMBLED_BYTES && halveLongest()) {
            // Each halving makes some chunk serve more blocks, so stop as soon as the block fits.
        }
        for (int axis = shape.length - 1; axis >= 0; axis--) {
            grow(axis);
        }
    }

    /** Halves the dimension that spans the most of its smallest chunks, if any spans several. */
    private boolean halveLongest() {
        int longest = -1;
        long mostChunks = 1;
        for (int axis = 0; axis < shape.length; axis++) {
            long chunks = (shape[axis] - 1) / leadChunks(axis).min().orElse(1) + 1;
            if (chunks > mostChunks) {
                longest = axis;
                mostChunks = chunks;
            }
        }
        if (longest >= 0) {
            shape[longest] =
                    clamp(longest, (mostChunks + 1) / 2 * leadChunks(longest).min().orElse(1));
        }
        return longest >= 0;
    }

    private void grow(int axis) {
        long sameFile =
                leadVariables.stream()
                        .mapToLong(
                                lead ->
                                        lead.lengthAlong(
                                                axis, lead.variable().chunks().fileShape()))
                        .filter(length -> length > 0)
                        .min()
                        .orElse(Long.MAX_VALUE);
        boolean repeats = sameFile == Long.MAX_VALUE;
        while (shape[axis] < clamp(axis, sameFile)) {
            int before = shape[axis];
            shape[axis] = clamp(axis, Math.min(sameFile, 2L * before));
            boolean fits =
                    repeats
                            ? Limits.product(IntStream.of(shape).asLongStream().toArray())
                                            <= GROWN_CELLS
                                    && bytes(placements) <= ASSEMBLED_BYTES
                            : bytes(leadVariables) <= GROWN_BYTES;
            if (!fits) {
                shape[axis] = before;
                return;
            }
        }
    }

    private LongStream leadChunks(int axis) {
        return leadVariables.stream()
                .mapToLong(lead -> lead.lengthAlong(axis, lead.variable().chunks().chunkShape()))
                .filter(length -> length > 0);
    }

    private double bytes(List<Placement> counted) {
        return counted.stream().mapToDouble(placement -> (double) placement.bytesIn(shape)).sum();
    }

    private int clamp(int axis, long length) {
        return (int)
                Math.max(1, Math.min(Math.min(length, Integer.MAX_VALUE), grid.get(axis).length()));
    }

    private static long commonMultiple(long one, long other) {
        long divisor = BigInteger.valueOf(one).gcd(BigInteger.valueOf(other)).longValue();
        return Math.min(Integer.MAX_VALUE, one / divisor * other);
    }

    private static int rank(Placement placement) {
        return placement.variable().dimensions().size();
    }
}
