package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.table.NdArrayTableSource;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;
import io.chunkwise.planner.rules.StepInput;

import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Join;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Finds out whether a tree of calcs, joins and array scans can run on blocks. */
final class ChainPlanner {
    private static final Logger LOG = LoggerFactory.getLogger(ChainPlanner.class);

    /**
     * A table is broadcast unless it is known to have more rows than this, and also more than one
     * row for each {@link #LEAST_CELLS_PER_ROW} cells of the array.
     */
    private static final double MOST_BROADCAST_ROWS = 4e6;

    private static final double LEAST_CELLS_PER_ROW = 8;

    private final ExpressionTranslator translator;
    private final UnaryOperator<RelNode> rewrite;
    private final IdentityHashMap<RelNode, Optional<Chain>> chains = new IdentityHashMap<>();

    /**
     * @param rewrite rewrites the plan of a small table, parts of which may run on blocks too
     */
    ChainPlanner(ExpressionTranslator translator, UnaryOperator<RelNode> rewrite) {
        this.translator = translator;
        this.rewrite = rewrite;
    }

    static void log(RelNode node, DeclinedException declined) {
        LOG.info(
                "The {} that gives {} runs by rows: {}.",
                node.getRelTypeName().replace("FlinkLogical", ""),
                node.getRowType().getFieldNames(),
                declined.getMessage());
    }

    /**
     * The node's chain, or nothing if the node cannot run on blocks. If the node itself is
     * declined, rather than its inputs, the reason is logged.
     */
    Optional<Chain> plan(RelNode node) {
        Optional<Chain> chain = chains.get(node);
        if (chain == null) {
            try {
                chain = Optional.ofNullable(chainOf(node));
            } catch (DeclinedException declined) {
                log(node, declined);
                chain = Optional.empty();
            }
            chains.put(node, chain);
        }
        return chain;
    }

    private @Nullable Chain chainOf(RelNode node) throws DeclinedException {
        if (node instanceof FlinkLogicalTableSourceScan scan
                && scan.tableSource() instanceof NdArrayTableSource source) {
            if (!source.canAnalyse()) {
                throw new DeclinedException("it has a limit, or 'scan.push-down' is off");
            }
            if (source.spec().producedType().getChildren().stream()
                    .anyMatch(type -> type.is(LogicalTypeRoot.ARRAY))) {
                throw new DeclinedException("it reads an ARRAY column");
            }
            return Chain.of(scan);
        }
        if (node.getInputs().stream().allMatch(input -> plan(input).isEmpty())) {
            return null;
        }
        if (node instanceof FlinkLogicalCalc calc) {
            return plan(calc.getInput()).orElseThrow().withCalc(calc);
        }
        return node instanceof FlinkLogicalJoin join ? join(join) : null;
    }

    private Chain join(Join join) throws DeclinedException {
        if (StepInput.isLookup(join.getRight())) {
            throw new DeclinedException("it is a lookup join");
        }
        List<JoinSides> ways =
                JoinSides.of(join).stream()
                        .filter(sides -> plan(sides.scanned()).isPresent())
                        .toList();
        List<String> reasons = new ArrayList<>();
        for (JoinSides sides : ways) {
            Optional<Chain> other = plan(sides.other());
            try {
                if (other.isPresent()) {
                    return new AlignedJoin(
                                    sides,
                                    plan(sides.scanned()).orElseThrow(),
                                    other.get(),
                                    translator)
                            .plan();
                }
            } catch (DeclinedException declined) {
                reasons.add("it is not aligned, because " + declined.getMessage());
            }
        }
        JoinSides sides =
                ways.stream()
                        .max(
                                Comparator.comparingDouble(
                                        way -> rowCount(plan(way.scanned()).orElseThrow().scan())))
                        .orElseThrow(
                                () ->
                                        new DeclinedException(
                                                "it keeps the unmatched rows of the side that is no array"));
        Chain scanned = plan(sides.scanned()).orElseThrow();
        RelNode rows =
                sides.other() instanceof StepInput ? sides.other() : rewrite.apply(sides.other());
        if (!(rows instanceof StepInput)
                && hasStatistics(rows)
                && rowCount(rows)
                        > Math.max(
                                MOST_BROADCAST_ROWS,
                                rowCount(scanned.scan()) / LEAST_CELLS_PER_ROW)) {
            reasons.add(
                    "the other side has about "
                            + Math.round(rowCount(rows))
                            + " rows, too many to broadcast");
            throw new DeclinedException(String.join("; ", reasons));
        }
        reasons.forEach(
                reason ->
                        LOG.info(
                                "The join that gives {} broadcasts a side: {}.",
                                join.getRowType().getFieldNames(),
                                reason));
        return SmallTableJoin.plan(sides, scanned, rows, translator);
    }

    static double rowCount(RelNode node) {
        return Objects.requireNonNullElse(
                node.getCluster().getMetadataQuery().getRowCount(node), 0d);
    }

    /**
     * Whether every table below the node has a row count. For a table without one, Flink assumes a
     * hundred million rows.
     */
    private static boolean hasStatistics(RelNode node) {
        if (node.getTable() instanceof TableSourceTable table) {
            return table.getStatistic().getRowCount() != null
                    || table.tableSource() instanceof NdArrayTableSource;
        }
        return node.getInputs().stream().allMatch(ChainPlanner::hasStatistics);
    }
}
