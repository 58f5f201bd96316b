package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.table.BucketTableSink;
import io.chunkwise.bucket.table.MergedTableFactory;
import io.chunkwise.bucket.table.SortedBucketOptions;
import io.chunkwise.planner.StepTable;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;
import io.chunkwise.planner.rules.SinkNodes;
import io.chunkwise.planner.rules.StepProgram;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.planner.calcite.FlinkContext;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalOverAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalRank;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSink;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.utils.ShortcutUtils;

import org.apache.calcite.rel.RelNode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Replaces each largest subtree of a query that can run in the source's reader by one scan.
 *
 * <p>The scan promises Flink neither a distribution nor an order. Flink would take them for its own
 * hash and its own order, and lose rows in a join with any other table.
 */
@Internal
public final class BucketProgram extends StepProgram {

    private static final Logger LOG = LoggerFactory.getLogger(BucketProgram.class);

    public BucketProgram() {
        super(MergedTableFactory.IDENTIFIER);
    }

    @Override
    public RelNode optimize(RelNode root, BatchOptimizeContext context) {
        return context.getTableConfig().get(SortedBucketOptions.OPTIMIZER_ENABLED)
                ? rewrite(root)
                : root;
    }

    @Override
    protected StepTable restore(RelNode tree, String variant) throws DeclinedException {
        return new PlannedScan(tree).table();
    }

    static void logDeclined(RelNode node, DeclinedException declined) {
        LOG.info(
                "Buckets are not used for the {} that gives {}: {}.",
                node.getRelTypeName(),
                node.getRowType().getFieldNames(),
                declined.getMessage());
    }

    private RelNode rewrite(RelNode node) {
        if (!readsBuckets(node)) {
            return node;
        }
        try {
            if (node instanceof FlinkLogicalSink sink
                    && sink.tableSink() instanceof BucketTableSink target
                    && target.mayFollowItsInput()) {
                return insertWithoutShuffle(sink, target);
            }
            if (mayEndScan(node)) {
                TreeChooser.ChosenTree choice = choose(node);
                PlannedScan scan = new PlannedScan(choice.tree());
                if (scan.isWorthwhile() || choice.savesShuffle()) {
                    return replace(node, choice.tree(), scan);
                }
            }
        } catch (DeclinedException declined) {
            logDeclined(node, declined);
        }
        return TreeChooser.withChildren(
                node, node.getInputs().stream().map(this::rewrite).toList());
    }

    /** Has each reader hand whole buckets to its own writer, in the order of the target's files. */
    @SuppressWarnings("deprecation") // The target columns are only passed on.
    private RelNode insertWithoutShuffle(FlinkLogicalSink sink, BucketTableSink target)
            throws DeclinedException {
        BucketTable table = target.table();
        List<String> order =
                table.isSortedBy(table.keyOrder()) ? table.sortColumns() : table.bucketColumns();
        RelNode tree =
                TreeChooser.sortedBy(
                        choose(sink.getInput()).tree(),
                        order.stream().map(table.columns()::getFieldIndex).toList());
        PlannedScan scan = new PlannedScan(tree);
        List<Set<Integer>> key = scan.plan().key().exact();
        if (scan.scan().buckets() != table.buckets()
                || !table.hasKeyLike(scan.plan().keyTable())
                || !IntStream.range(0, key.size())
                        .allMatch(
                                part ->
                                        key.get(part)
                                                .contains(
                                                        table.columns()
                                                                .getFieldIndex(
                                                                        table.bucketColumns()
                                                                                .get(part))))) {
            throw new DeclinedException("the target is not bucketed as its input is");
        }
        if (scan.givenParallelism() != null) {
            throw new DeclinedException("'scan.parallelism' parts the readers from the writers");
        }
        return SinkNodes.copyWith(
                sink,
                replace(sink.getInput(), tree, scan),
                target.withoutShuffle(),
                Map.of(SortedBucketOptions.SINK_SHUFFLE.key(), "false"));
    }

    private TreeChooser.ChosenTree choose(RelNode node) throws DeclinedException {
        FlinkContext context = ShortcutUtils.unwrapContext(node);
        return new TreeChooser(
                        new KeyedPlanner(new ExpressionTranslator(context)),
                        context.getTableConfig())
                .choose(node, this::rewrite);
    }

    private RelNode replace(RelNode original, RelNode tree, PlannedScan scan)
            throws DeclinedException {
        double rows =
                Objects.requireNonNullElse(
                        original.getCluster().getMetadataQuery().getRowCount(original), 0d);
        return scan.finish(
                replace(
                        tree,
                        /* variant= */ "",
                        scan.table(),
                        scan.describe(),
                        new TableStats(Math.round(rows))));
    }

    private static boolean readsBuckets(RelNode node) {
        return KeyedPlanner.sourceOf(node) != null
                || node.getInputs().stream().anyMatch(BucketProgram::readsBuckets);
    }

    /**
     * Whether a node is worth having at the top of a scan. A filter is, because the rows that it
     * drops are never built. A projection saves nothing, and the inputs of a union are read faster
     * as separate scans.
     */
    private static boolean mayEndScan(RelNode node) {
        if (node instanceof FlinkLogicalCalc calc) {
            return calc.getProgram().getCondition() != null && mayEndScan(calc.getInput());
        }
        return node instanceof FlinkLogicalJoin
                || node instanceof FlinkLogicalAggregate
                || node instanceof FlinkLogicalOverAggregate
                || node instanceof FlinkLogicalRank;
    }
}
