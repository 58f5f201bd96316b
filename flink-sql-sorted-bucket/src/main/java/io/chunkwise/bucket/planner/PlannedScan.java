package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.scan.BucketScan;
import io.chunkwise.bucket.scan.ScanStep;
import io.chunkwise.bucket.source.BucketShuffle;
import io.chunkwise.bucket.source.SortedBucketSource;
import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.planner.StepTable;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;
import io.chunkwise.planner.rules.PartialAggregate;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalAggregate;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rex.RexInputRef;
import org.jspecify.annotations.Nullable;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The scan that replaces a tree of Flink's operators: its steps, and the partial aggregate at their
 * top if there is one.
 */
final class PlannedScan {

    private final RelNode tree;
    private final KeyedPlan plan;
    private final @Nullable PartialAggregate partial;
    private final ExpressionTranslator translator;
    private final BucketScan scan;

    /** Translates a tree that {@link TreeChooser} gave, or that a compiled plan held. */
    PlannedScan(RelNode tree) throws DeclinedException {
        this.tree = tree;
        this.translator = new ExpressionTranslator(ShortcutUtils.unwrapContext(tree));
        KeyedPlanner planner = new KeyedPlanner(translator);
        if (tree instanceof FlinkLogicalAggregate aggregate && !groupsByKey(aggregate, planner)) {
            RelNode input = aggregate.getInput();
            this.plan = planner.plan(input);
            this.partial =
                    new PartialAggregate(
                            aggregate,
                            List.copyOf(
                                    input.getCluster()
                                            .getRexBuilder()
                                            .identityProjects(input.getRowType())),
                            value ->
                                    value instanceof RexInputRef column
                                            ? input.getRowType()
                                                    .getFieldNames()
                                                    .get(column.getIndex())
                                            : value.toString());
        } else {
            this.plan = planner.plan(tree);
            this.partial = null;
        }
        if (!plan.usesKey() && plan.sources().size() > 1) {
            throw new DeclinedException("nothing above a union needs its keys");
        }
        MemorySize budget =
                optionValues(SharedOptions.SCAN_MEMORY_BUDGET)
                        .min(Comparator.naturalOrder())
                        .orElse(SharedOptions.SCAN_MEMORY_BUDGET.defaultValue());
        ScanStep root =
                plan.step()
                        .apply(new StepDemands(plan.usesKey() ? plan.keyTable() : null, List.of()));
        this.scan = new BucketScan(List.of(root), budget.getBytes(), PullReader.NO_LIMIT);
    }

    BucketScan scan() {
        return scan;
    }

    KeyedPlan plan() {
        return plan;
    }

    /** Whether the reader does something with the tree that Flink's operators could not. */
    boolean isWorthwhile() {
        return plan.usesKey()
                || partial != null
                || scan.reads().stream().anyMatch(read -> !read.partitionJoins().isEmpty());
    }

    /** The number of readers that the tables ask for, if any does. */
    @Nullable Integer givenParallelism() {
        return optionValues(FactoryUtil.SOURCE_PARALLELISM)
                .max(Comparator.naturalOrder())
                .orElse(null);
    }

    StepTable table() {
        List<RowType> inputs = scan.inputTypes();
        Integer parallelism = givenParallelism();
        BucketShuffle shuffle = scan.shuffledInputs().isEmpty() ? null : new BucketShuffle(scan);
        if (shuffle != null && parallelism == null) {
            // Flink would go by the size of the shuffled rows alone, and not by that of the tables.
            parallelism =
                    Math.min(
                            scan.buckets(),
                            SinkSizing.jobParallelism(ShortcutUtils.unwrapTableConfig(tree)));
        }
        if (partial == null) {
            return new StepTable(
                    SortedBucketSource.ofScan(scan),
                    FunctionGenerator.rowType(tree),
                    inputs,
                    parallelism,
                    shuffle);
        }
        Result.Partials partials = partial.partials(translator);
        return new StepTable(
                SortedBucketSource.ofPartials(scan, partials),
                partial.partialType(partials),
                inputs,
                parallelism,
                shuffle);
    }

    /**
     * Turns a scan of {@link #table} into the rows of the original tree, by merging any partial
     * aggregates.
     */
    RelNode finish(RelNode scanOfTable) {
        return partial == null ? scanOfTable : partial.merge(scanOfTable);
    }

    /** What EXPLAIN shows. */
    String describe() {
        String steps = scan.roots().get(0).describe();
        return (scan.isKeyed()
                        ? "sorted-bucket merge of " + steps + " in " + scan.buckets() + " buckets"
                        : "sorted-bucket scan of " + steps)
                + (partial == null ? "" : " with partial " + partial.descriptions());
    }

    private <T> Stream<T> optionValues(ConfigOption<T> option) {
        return plan.sources().stream()
                .flatMap(source -> source.options().getOptional(option).stream());
    }

    private static boolean groupsByKey(FlinkLogicalAggregate aggregate, KeyedPlanner planner) {
        try {
            planner.plan(aggregate);
            return true;
        } catch (DeclinedException declined) {
            if (aggregate.getGroupCount() > 0) {
                BucketProgram.logDeclined(aggregate, declined);
            }
            return false;
        }
    }
}
