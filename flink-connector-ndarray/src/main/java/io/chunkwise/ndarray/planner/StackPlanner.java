package io.chunkwise.ndarray.planner;

import io.chunkwise.core.io.Storage;
import io.chunkwise.expression.plan.BatchPlan;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Measure;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.WholeGroups;
import io.chunkwise.ndarray.schema.Origin;
import io.chunkwise.ndarray.source.enumerator.BoundedDiscovery;
import io.chunkwise.ndarray.source.split.Blocks;
import io.chunkwise.planner.rules.DeclinedException;

import org.apache.flink.configuration.BatchExecutionOptions;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.planner.utils.ShortcutUtils;

import java.io.IOException;
import java.util.List;

/** Decides whether readers can finish an aggregate, each for its own {@link WholeGroups}. */
final class StackPlanner {

    /** A reader cannot emit a stack's groups early, so they must fit in the smallest heap. */
    private static final long MOST_STACK_BYTES = 8 << 20;

    // About what a group takes in its hash table, and for each of its keys and partial results.
    private static final long BYTES_PER_GROUP = 32;
    private static final long BYTES_PER_FIELD = 16;

    /** How much longer than its fair share the busiest reader may work. */
    private static final double MOST_IMBALANCE = 1.15;

    private final Chain chain;
    private final Result.Partials partials;
    private final ScanPlan scan;
    private final WholeGroups groups;

    /**
     * @throws DeclinedException if the table is a collection, or its coordinates cannot be read
     */
    StackPlanner(Chain chain, Result.Partials partials) throws DeclinedException {
        if (!chain.source().survey().single()) {
            throw new DeclinedException("it groups the cells of a collection");
        }
        this.chain = chain;
        this.partials = partials;
        try {
            Storage storage = new Storage();
            // Aligned tables have a say in the shape of the blocks.
            Analysis analysis =
                    new Analysis(
                            new BatchPlan(List.of(), partials),
                            partials.rowType(),
                            chain.alignedTables());
            this.scan =
                    ScanPlan.of(
                            storage,
                            chain.source().survey().grids().get(0),
                            chain.source().spec().withAnalysis(analysis));
            this.groups = WholeGroups.of(storage, scan, partials.keys());
        } catch (IOException e) {
            throw new DeclinedException(String.valueOf(e.getMessage()));
        }
    }

    /**
     * Whether the aggregate is of a kind that needs no merge. An aggregate without keys needs one,
     * since it has a row even if no reader has a cell.
     */
    static boolean mayFinish(Chain chain, Result.Partials partials) {
        int ownColumns = chain.scan().getRowType().getFieldCount();
        return chain.source().survey().single()
                && !partials.keys().isEmpty()
                && partials.keys().stream()
                        .flatMapToInt(Expression::columns)
                        .allMatch(column -> column < ownColumns)
                && partials.measures().stream()
                        .noneMatch(measure -> measure.statistic() == Measure.Statistic.SUMMARY);
    }

    WholeGroups groups() {
        return groups;
    }

    /** Whether a stack's groups fit in memory, and the stacks keep all readers busy. */
    boolean pays() {
        Box selected = scan.selected().orElse(null);
        if (selected == null || selected.size() == 0) {
            return false;
        }

        int[] blockShape = scan.numbering().blockShape();
        double groupsPerStack = 1;
        double stacks = 1;
        for (int axis = 0; axis < selected.rank(); axis++) {
            IndexRanges indexes = selected.axis(axis);
            long length =
                    groups.dividesAxis(axis, scan.grid(), scan.produced())
                            ? Math.min(blockShape[axis], indexes.size())
                            : indexes.size();
            groupsPerStack *=
                    Math.min((double) length, mostKeysAlong(scan.grid().dimensions().get(axis)));
            stacks *= (double) indexes.size() / length;
        }
        double stacksPerReader = stacks / readers();
        return groupsPerStack * (BYTES_PER_GROUP + BYTES_PER_FIELD * partials.fieldTypes().size())
                        <= MOST_STACK_BYTES
                && Math.ceil(stacksPerReader) <= MOST_IMBALANCE * stacksPerReader;
    }

    /** How many different keys a dimension can give. Only parts of a time have a known limit. */
    private double mostKeysAlong(Dimension dimension) {
        return partials.keys().stream()
                .flatMapToInt(Expression::columns)
                .distinct()
                .mapToObj(scan.produced()::get)
                .filter(column -> column.dimensions().contains(dimension))
                .mapToDouble(
                        column ->
                                column.origin() instanceof Origin.Stored stored
                                                && stored.part() != null
                                        ? stored.part().mostValues()
                                        : Double.POSITIVE_INFINITY)
                .reduce(1, (product, values) -> product * values);
    }

    /** How many readers would share the scan if its blocks could go to any of them. */
    private long readers() {
        Integer declared = chain.source().parallelism();
        if (declared != null) {
            return declared;
        }
        TableConfig config = ShortcutUtils.unwrapTableConfig(chain.scan());
        int forTables = config.get(ExecutionConfigOptions.TABLE_EXEC_RESOURCE_DEFAULT_PARALLELISM);
        int most =
                forTables > 0
                        ? forTables
                        : config.getOptional(CoreOptions.DEFAULT_PARALLELISM)
                                .filter(parallelism -> parallelism > 0)
                                .orElse(
                                        config.get(
                                                BatchExecutionOptions
                                                        .ADAPTIVE_AUTO_PARALLELISM_MAX_PARALLELISM));
        return Math.max(1, Math.min(most, BoundedDiscovery.usefulReaders(Blocks.of(scan))));
    }
}
