package io.chunkwise.expression.vector;

import org.apache.flink.annotation.Internal;

import java.util.ArrayList;
import java.util.List;

/**
 * Tells where each cell of the target axes finds its value in a vector over the source axes. The
 * target's cells are cut into <i>runs</i>, which are stretches of consecutive cells and all have
 * one length, so that most values are copied or repeated in bulk.
 */
@Internal
public final class CellMapping {
    /**
     * With shorter runs, a method call for each run would cost more than an index for each cell.
     */
    private static final int SHORTEST_RUN = 8;

    /** How the cells of a run lie in the source, from the run's start. */
    public enum RunKind {
        CONSECUTIVE,
        REPEATED,
        INDEXED
    }

    private final Axes source;
    private final Axes target;
    private long reshapesAtLastUpdate = -1;
    private RunKind kind = RunKind.REPEATED;
    private int[] starts = {};
    private int[] indexes = {};
    private int runLength;

    /** The target must cover each of the source's axes. */
    public CellMapping(Axes source, Axes target) {
        this.source = source;
        this.target = target;
    }

    public RunKind kind() {
        return kind;
    }

    /** For each run, where it starts in the source. */
    public int[] starts() {
        return starts;
    }

    public int runLength() {
        return runLength;
    }

    int[] indexes() {
        return indexes;
    }

    /** Brings the mapping up to date with the current batch. */
    public void update() {
        long reshapes = target.reshapes();
        if (reshapes == reshapesAtLastUpdate) {
            return;
        }
        reshapesAtLastUpdate = reshapes;
        List<Axis> outer = new ArrayList<>(target.list());
        kind = RunKind.REPEATED;
        runLength = 1;
        for (int i = outer.size() - 1; i >= 0; i--) {
            Axis axis = outer.get(i);
            if (axis.length == 1) {
                continue;
            }
            RunKind axisKind =
                    !affectsOffset(axis)
                            ? RunKind.REPEATED
                            : source.stride(axis) == runLength
                                    ? RunKind.CONSECUTIVE
                                    : RunKind.INDEXED;
            if (runLength > 1 && (axisKind != kind || axisKind == RunKind.INDEXED)) {
                break;
            }
            kind = axisKind;
            indexes = axisKind == RunKind.INDEXED ? offsets(axis) : indexes;
            runLength *= axis.length;
            outer.remove(i);
        }
        if (runLength < SHORTEST_RUN && runLength < target.size()) {
            kind = RunKind.INDEXED;
            runLength = target.size();
            indexes = offsets(target.list());
            outer.clear();
        }
        starts = offsets(outer);
    }

    /** Whether an index along the axis can lead anywhere but to the source's first cell. */
    private boolean affectsOffset(Axis axis) {
        if (source.contains(axis)) {
            return axis.length > 1;
        }
        for (Axis parent : axis.parents.list()) {
            if (affectsOffset(parent)) {
                return true;
            }
        }
        return false;
    }

    /** What each combination of indexes along these axes adds to a position in the source. */
    private int[] offsets(List<Axis> axes) {
        int[] sums = {0};
        for (Axis axis : axes) {
            int[] axisOffsets = offsets(axis);
            int length = axis.length;
            int[] longer = new int[sums.length * length];
            for (int outer = 0; outer < sums.length; outer++) {
                for (int i = 0; i < length; i++) {
                    longer[outer * length + i] = sums[outer] + axisOffsets[i];
                }
            }
            sums = longer;
        }
        return sums;
    }

    private int[] offsets(Axis axis) {
        int stride = source.stride(axis);
        boolean picks = stride < 0 && affectsOffset(axis);
        if (picks && hasSourceStrides(axis.parents)) {
            return axis.pickedCells();
        }
        int[] offsets = new int[axis.length];
        if (picks) {
            int[] parentOffsets = offsets(axis.parents.list());
            int[] picked = axis.pickedCells();
            for (int i = 0; i < offsets.length; i++) {
                offsets[i] = parentOffsets[picked[i]];
            }
        } else if (stride > 0) {
            for (int i = 0; i < offsets.length; i++) {
                offsets[i] = i * stride;
            }
        }
        return offsets;
    }

    /** Whether a cell's number among the cells of these axes is also its offset in the source. */
    private boolean hasSourceStrides(Axes axes) {
        for (Axis axis : axes.list()) {
            if (axis.length == 1 ? affectsOffset(axis) : source.stride(axis) != axes.stride(axis)) {
                return false;
            }
        }
        return true;
    }
}
