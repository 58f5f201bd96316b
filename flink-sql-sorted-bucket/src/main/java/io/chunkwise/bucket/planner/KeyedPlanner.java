package io.chunkwise.bucket.planner;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.filter.RowFilter;
import io.chunkwise.bucket.scan.ScanStep;
import io.chunkwise.bucket.scan.TableRead;
import io.chunkwise.bucket.table.BucketTableSource;

import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalExpand;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.utils.AggregateUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.jspecify.annotations.Nullable;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds out whether a tree of joins, aggregates, calcs and our scans can run in the reader. */
final class KeyedPlanner {

    private final Generator generator;

    KeyedPlanner(Generator generator) {
        this.generator = generator;
    }

    static @Nullable BucketTableSource sourceOf(RelNode node) {
        return node instanceof FlinkLogicalTableSourceScan scan
                        && scan.tableSource() instanceof BucketTableSource source
                ? source
                : null;
    }

    KeyedPlan plan(RelNode node) throws Declined {
        BucketTableSource source = sourceOf(node);
        if (source != null) {
            return scan(source);
        }
        if (node instanceof FlinkLogicalCalc calc) {
            RexProgram program = calc.getProgram();
            return compute(
                    node,
                    List.of(
                            program.getProjectList().stream()
                                    .map(program::expandLocalRef)
                                    .toList()),
                    program.getCondition() == null
                            ? null
                            : program.expandLocalRef(program.getCondition()));
        }
        if (node instanceof FlinkLogicalExpand expand) {
            return compute(node, expand.projects(), null);
        }
        if (node instanceof FlinkLogicalJoin join) {
            return new JoinAnalysis(join, plan(join.getLeft()), plan(join.getRight()))
                    .plan(generator);
        }
        if (node instanceof FlinkLogicalAggregate aggregate) {
            return aggregate(aggregate);
        }
        throw new Declined(
                node.getTable() != null
                        ? "the input "
                                + node.getTable().getQualifiedName()
                                + " is no sorted-bucket table"
                        : "an input passes through " + node.getRelTypeName());
    }

    private static KeyedPlan scan(BucketTableSource source) throws Declined {
        TableRead read = source.read();
        BucketTable table = read.table();
        if (!read.columns().containsAll(table.bucketColumns())) {
            throw new Declined("it does not use the whole bucket key " + table.bucketColumns());
        }
        return new KeyedPlan(
                List.of(source),
                KeyColumns.of(table.bucketColumns().stream().map(read.columns()::indexOf).toList()),
                leader -> read.withOrder(table.keyOrderLike(leader)),
                leader ->
                        table.path().getName()
                                + read.columns()
                                + (read.filter().equals(RowFilter.ALL_ROWS) ? "" : " pruned")
                                + (table.isSortedBy(table.keyOrderLike(leader))
                                        ? ""
                                        : " ordered by the reader"));
    }

    private KeyedPlan compute(
            RelNode node, List<List<RexNode>> projections, @Nullable RexNode condition)
            throws Declined {
        KeyedPlan input = plan(node.getInput(0));
        if (condition == null
                && projections.size() == 1
                && isIdentity(projections.get(0), node.getInput(0))) {
            return input;
        }
        Generator.requirePortable(
                Stream.concat(
                                projections.stream().flatMap(List::stream),
                                Stream.ofNullable(condition))
                        .toList());
        return new KeyedPlan(
                input.sources(),
                input.key().project(projections),
                leader ->
                        new ScanStep.Compute(
                                input.step().apply(leader),
                                projections.stream()
                                        .map(
                                                projection ->
                                                        generator.calc(node, projection, condition))
                                        .toList(),
                                Generator.rowType(node)),
                leader -> input.text().apply(leader) + (condition == null ? "" : " filtered"));
    }

    private KeyedPlan aggregate(FlinkLogicalAggregate node) throws Declined {
        KeyedPlan input = plan(node.getInput());
        if (node.getGroupType() != Aggregate.Group.SIMPLE) {
            throw new Declined("it has grouping sets");
        }
        // Auxiliary columns are those that the planner has found to follow from the others.
        scala.Tuple2<int[], scala.collection.Seq<AggregateCall>> split =
                AggregateUtil.checkAndSplitAggCalls(node);
        List<AggregateCall> calls = JavaScalaConversionUtil.toJava(split._2());
        List<Integer> grouping = node.getGroupSet().toList();
        List<Integer> carried =
                Stream.concat(grouping.stream(), IntStream.of(split._1()).boxed()).toList();
        for (AggregateCall call : calls) {
            if (call.isDistinct() || call.isApproximate()) {
                throw new Declined("it has the aggregate " + call);
            }
            Generator.requirePortable(call.getAggregation());
        }
        if (input.key().exact().stream()
                .anyMatch(columns -> Collections.disjoint(columns, carried))) {
            throw new Declined(
                    "it does not group by the whole bucket key "
                            + input.leader().bucketColumns()
                            + ", or an outer join makes that NULL");
        }
        RowType inputType = Generator.rowType(node.getInput());
        // The order of the files mixes -0.0 with 0.0, which Flink groups apart.
        boolean keyIsGroup =
                grouping.stream()
                        .allMatch(
                                column ->
                                        input.key().exact().stream()
                                                        .anyMatch(
                                                                columns -> columns.contains(column))
                                                && !inputType
                                                        .getTypeAt(column)
                                                        .is(LogicalTypeFamily.APPROXIMATE_NUMERIC));
        RexBuilder rex = node.getCluster().getRexBuilder();
        List<RexNode> kept =
                carried.stream()
                        .<RexNode>map(column -> rex.makeInputRef(node.getInput(), column))
                        .toList();
        return new KeyedPlan(
                input.sources(),
                input.key().project(List.of(kept)),
                leader ->
                        new ScanStep.GroupBy(
                                input.step().apply(leader),
                                carried,
                                keyIsGroup ? List.of() : List.copyOf(grouping),
                                generator.aggregates(node.getInput(), calls),
                                Generator.rowType(node)),
                leader ->
                        "("
                                + input.text().apply(leader)
                                + " group by "
                                + node.getRowType().getFieldNames().subList(0, carried.size())
                                + ")");
    }

    private static boolean isIdentity(List<RexNode> projection, RelNode input) {
        return projection.size() == input.getRowType().getFieldCount()
                && IntStream.range(0, projection.size())
                        .allMatch(
                                at ->
                                        projection.get(at) instanceof RexInputRef column
                                                && column.getIndex() == at);
    }
}
