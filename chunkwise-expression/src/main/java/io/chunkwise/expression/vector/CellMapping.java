package io.chunkwise.expression.vector;

import org.apache.flink.annotation.Internal;

import java.util.ArrayList;
import java.util.List;

/**
 * Where each cell of some target axes finds its value in a vector over other axes. The target's
 * cells are cut into runs of one length, so that most values are copied or repeated in bulk.
 */
@Internal
public final class CellMapping {
    /** A call for each shorter run would cost more than an index for each cell. */
    private static final int SHORTEST_RUN = 8;

    /** How the cells of a run lie in the source, from the run's start. */
    public enum RunKind {
        CONSECUTIVE,
        REPEATED,
        INDEXED
    }

    private final Axes source;
    private final Axes target;
    private long mappedAt = -1;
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
        if (reshapes == mappedAt) {
            return;
        }
        mappedAt = reshapes;
        List<Axis> outer = new ArrayList<>(target.list());
        kind = RunKind.REPEATED;
        runLength = 1;
        for (int i = outer.size() - 1; i >= 0; i--) {
            Axis axis = outer.get(i);
            if (axis.length == 1) {
                continue;
            }
            RunKind along =
                    !matters(axis)
                            ? RunKind.REPEATED
                            : source.stride(axis) == runLength
                                    ? RunKind.CONSECUTIVE
                                    : RunKind.INDEXED;
            if (runLength > 1 && (along != kind || along == RunKind.INDEXED)) {
                break;
            }
            kind = along;
            indexes = along == RunKind.INDEXED ? offsets(axis) : indexes;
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
    private boolean matters(Axis axis) {
        if (source.contains(axis)) {
            return axis.length > 1;
        }
        for (Axis parent : axis.parents.list()) {
            if (matters(parent)) {
                return true;
            }
        }
        return false;
    }

    /** What each combination of indexes along these axes adds to a position in the source. */
    private int[] offsets(List<Axis> axes) {
        int[] sums = {0};
        for (Axis axis : axes) {
            int[] own = offsets(axis);
            int length = axis.length;
            int[] longer = new int[sums.length * length];
            for (int outer = 0; outer < sums.length; outer++) {
                for (int i = 0; i < length; i++) {
                    longer[outer * length + i] = sums[outer] + own[i];
                }
            }
            sums = longer;
        }
        return sums;
    }

    private int[] offsets(Axis axis) {
        int stride = source.stride(axis);
        boolean picks = stride < 0 && matters(axis);
        if (picks && hasSourceStrides(axis.parents)) {
            return axis.picked();
        }
        int[] offsets = new int[axis.length];
        if (picks) {
            int[] ofParents = offsets(axis.parents.list());
            int[] picked = axis.picked();
            for (int i = 0; i < offsets.length; i++) {
                offsets[i] = ofParents[picked[i]];
            }
        } else if (stride > 0) {
            for (int i = 0; i < offsets.length; i++) {
                offsets[i] = i * stride;
            }
        }
        return offsets;
    }

    /** Whether a cell's number among those of the axes is also its offset in the source. */
    private boolean hasSourceStrides(Axes axes) {
        for (Axis axis : axes.list()) {
            if (axis.length == 1 ? matters(axis) : source.stride(axis) != axes.stride(axis)) {
                return false;
            }
        }
        return true;
    }
}
