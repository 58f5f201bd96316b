package io.chunkwise.planner.rules;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.planner.plan.nodes.FlinkConventions;

import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.rel.AbstractRelNode;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rel.type.RelDataType;
import org.jspecify.annotations.Nullable;

import java.util.Comparator;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * A leaf in a tree that a connector's steps replace. It stands for a part of the query that Flink
 * computes and hands to the steps.
 */
@Internal
public final class StepInput extends AbstractRelNode {
    private final int index;
    private final @Nullable RelNode rows;

    /**
     * @param index its place among the tree's inputs
     */
    public StepInput(int index, RelNode rows) {
        this(rows.getCluster(), index, rows.getRowType(), rows);
    }

    StepInput(RelOptCluster cluster, int index, RelDataType type, @Nullable RelNode rows) {
        super(cluster, cluster.traitSetOf(FlinkConventions.LOGICAL()));
        this.index = index;
        this.rows = rows;
        this.rowType = type;
    }

    /** Whether a join's side is the table of a lookup join, which has no rows of its own. */
    public static boolean isLookup(RelNode side) {
        return side instanceof Snapshot
                || (side.getInputs().size() == 1 && isLookup(side.getInput(0)));
    }

    /** The inputs of a tree, in their order. */
    static List<StepInput> of(RelNode tree) {
        return tree instanceof StepInput input
                ? List.of(input)
                : tree.getInputs().stream()
                        .flatMap(child -> of(child).stream())
                        .sorted(Comparator.comparingInt(StepInput::index))
                        .toList();
    }

    public int index() {
        return index;
    }

    /** The plan that computes this input. A tree that was read from a compiled plan has none. */
    RelNode rows() {
        return requireNonNull(rows);
    }
}
