package io.chunkwise.planner.rules;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonSubTypes;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonTypeInfo;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ContextResolvedFunction;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.planner.calcite.FlinkContext;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlAggFunction;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlFunction;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.FlinkConventions;
import org.apache.flink.table.planner.plan.nodes.exec.serde.CompiledPlanSerdeUtil;
import org.apache.flink.table.planner.plan.nodes.exec.serde.SerdeContext;
import org.apache.flink.table.planner.plan.nodes.exec.spec.DynamicTableSourceSpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalExpand;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalJoin;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalOverAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalRank;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSort;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalUnion;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.plan.stats.FlinkStatistic;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.runtime.operators.rank.ConstantRankRange;
import org.apache.flink.table.runtime.operators.rank.RankType;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.Window;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeField;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.rex.RexWindowBound;
import org.apache.calcite.sql.SqlAggFunction;
import org.apache.calcite.util.ImmutableBitSet;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A tree of logical operators as JSON. Tables, types and expressions in it are written by Flink's
 * own serializers, as everywhere else in a compiled plan. It holds no code.
 */
final class StoredPlan {
    private StoredPlan() {}

    static String write(RelNode tree) throws DeclinedException {
        try {
            return CompiledPlanSerdeUtil.createJsonObjectWriter(serdeContext(tree.getCluster()))
                    .writeValueAsString(store(tree));
        } catch (IOException e) {
            throw new DeclinedException("it cannot be stored in a plan: " + e.getMessage());
        }
    }

    /** A table factory cannot reach the session's planner, so the tree is rebuilt in a new one. */
    static RelNode read(String json, DynamicTableFactory.Context context) throws IOException {
        TableEnvironment session =
                TableEnvironment.create(
                        EnvironmentSettings.newInstance()
                                .withConfiguration(
                                        Configuration.fromMap(context.getConfiguration().toMap()))
                                .inBatchMode()
                                .withClassLoader(context.getClassLoader())
                                .build());
        PlannerBase planner = (PlannerBase) ((TableEnvironmentImpl) session).getPlanner();
        RelOptCluster cluster = planner.createRelBuilder().getCluster();
        return CompiledPlanSerdeUtil.createJsonObjectReader(planner.createSerdeContext())
                .readValue(json, Node.class)
                .rebuild(cluster);
    }

    @SuppressWarnings("NullAway") // Only reading needs a parser and operators.
    private static SerdeContext serdeContext(RelOptCluster cluster) {
        return new SerdeContext(
                null,
                ShortcutUtils.unwrapContext(cluster),
                ShortcutUtils.unwrapTypeFactory(cluster),
                null);
    }

    private static Node store(RelNode node) throws DeclinedException {
        List<Node> inputs = new ArrayList<>();
        for (RelNode input : node.getInputs()) {
            inputs.add(store(input));
        }
        RowType type = FlinkTypeFactory.toLogicalRowType(node.getRowType());
        RexShuttle functions = new FunctionsByClass(node.getCluster());
        if (node instanceof StepInput input) {
            return new InputNode(input.index(), type);
        }
        if (node instanceof FlinkLogicalTableSourceScan scan) {
            return ScanNode.of(scan.relOptTable(), type);
        }
        if (node instanceof FlinkLogicalCalc calc) {
            RexProgram program = calc.getProgram();
            return new CalcNode(
                    inputs.get(0),
                    functions.apply(program.expandList(program.getProjectList())),
                    program.getCondition() == null
                            ? null
                            : functions.apply(program.expandLocalRef(program.getCondition())),
                    type);
        }
        if (node instanceof FlinkLogicalExpand expand) {
            return new ExpandNode(inputs.get(0), expand.projects(), expand.expandIdIndex());
        }
        if (node instanceof FlinkLogicalJoin join) {
            return new JoinNode(
                    inputs.get(0),
                    inputs.get(1),
                    join.getJoinType(),
                    functions.apply(join.getCondition()));
        }
        if (node instanceof FlinkLogicalAggregate aggregate
                && aggregate.getGroupType() == Aggregate.Group.SIMPLE) {
            return new AggregateNode(
                    inputs.get(0),
                    aggregate.getGroupSet().toList(),
                    aggregate.getAggCallList().stream()
                            .map(call -> StoredCall.of(call, node.getCluster()))
                            .toList());
        }
        if (node instanceof FlinkLogicalSort sort) {
            return new SortNode(
                    inputs.get(0), SortKey.of(sort.getCollation()), sort.offset, sort.fetch);
        }
        if (node instanceof FlinkLogicalOverAggregate window) {
            return new WindowNode(
                    inputs.get(0),
                    List.copyOf(window.constants),
                    window.groups.stream().map(group -> WindowGroup.of(group, window)).toList(),
                    type);
        }
        if (node instanceof FlinkLogicalRank rank
                && rank.rankRange() instanceof ConstantRankRange range) {
            return new RankNode(
                    inputs.get(0),
                    rank.partitionKey().toList(),
                    SortKey.of(rank.orderKey()),
                    rank.rankType(),
                    range.getRankStart(),
                    range.getRankEnd(),
                    type);
        }
        if (node instanceof FlinkLogicalUnion union) {
            return new UnionNode(inputs, union.all);
        }
        throw new DeclinedException(node.getRelTypeName() + " cannot be stored in a plan");
    }

    /**
     * Names a user's functions by their classes, since the new planner lacks the session's catalog.
     */
    private static final class FunctionsByClass extends RexShuttle {
        private final RelOptCluster cluster;

        FunctionsByClass(RelOptCluster cluster) {
            this.cluster = cluster;
        }

        @Override
        public RexNode visitCall(RexCall original) {
            RexCall call = (RexCall) super.visitCall(original);
            return call.getOperator() instanceof BridgingSqlFunction function
                            && function.getDefinition() instanceof UserDefinedFunction own
                    ? cluster.getRexBuilder()
                            .makeCall(
                                    call.getType(),
                                    BridgingSqlFunction.of(
                                            cluster, ContextResolvedFunction.anonymous(own)),
                                    call.getOperands())
                    : call;
        }
    }

    /**
     * @param welford whether the call is really to the function behind variances. Flink cannot read
     *     that function's name back, so a SUM stands in for it.
     */
    private record StoredCall(AggregateCall call, boolean welford) {
        static StoredCall of(AggregateCall call, RelOptCluster cluster) {
            if (call.getAggregation() instanceof BridgingSqlAggFunction function
                    && function.getDefinition() instanceof UserDefinedFunction own) {
                return new StoredCall(
                        withFunction(
                                call,
                                BridgingSqlAggFunction.of(
                                        ShortcutUtils.unwrapContext(cluster),
                                        ShortcutUtils.unwrapTypeFactory(cluster),
                                        ContextResolvedFunction.anonymous(own))),
                        /* welford= */ false);
            }
            boolean welford = PartialAggregate.isMoments(call);
            return new StoredCall(
                    welford ? withFunction(call, FlinkSqlOperatorTable.SUM) : call, welford);
        }

        AggregateCall rebuild() {
            return welford ? withFunction(call, FlinkSqlOperatorTable.INTERNAL_WELFORD_M2) : call;
        }

        private static AggregateCall withFunction(AggregateCall call, SqlAggFunction function) {
            return AggregateCall.create(
                    function,
                    call.isDistinct(),
                    call.isApproximate(),
                    call.ignoreNulls(),
                    call.rexList,
                    call.getArgList(),
                    call.filterArg,
                    call.distinctKeys,
                    call.collation,
                    call.getType(),
                    call.getName());
        }
    }

    private static RelDataType rowType(RelOptCluster cluster, RowType type) {
        return ShortcutUtils.unwrapTypeFactory(cluster).buildRelNodeRowType(type);
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "operator")
    @JsonSubTypes({
        @JsonSubTypes.Type(value = InputNode.class, name = "input"),
        @JsonSubTypes.Type(value = ScanNode.class, name = "scan"),
        @JsonSubTypes.Type(value = CalcNode.class, name = "calc"),
        @JsonSubTypes.Type(value = ExpandNode.class, name = "expand"),
        @JsonSubTypes.Type(value = JoinNode.class, name = "join"),
        @JsonSubTypes.Type(value = AggregateNode.class, name = "aggregate"),
        @JsonSubTypes.Type(value = SortNode.class, name = "sort"),
        @JsonSubTypes.Type(value = WindowNode.class, name = "window"),
        @JsonSubTypes.Type(value = RankNode.class, name = "rank"),
        @JsonSubTypes.Type(value = UnionNode.class, name = "union")
    })
    private interface Node {
        RelNode rebuild(RelOptCluster cluster);
    }

    private record InputNode(int index, RowType type) implements Node {
        @Override
        public RelNode rebuild(RelOptCluster cluster) {
            return new StepInput(cluster, index, rowType(cluster, type), null);
        }
    }

    /**
     * @param abilities what Flink has pushed into the table's source
     */
    private record ScanNode(
            String name,
            ResolvedCatalogTable table,
            List<SourceAbilitySpec> abilities,
            RowType type,
            long rows)
            implements Node {
        /** Leaves out computed columns and watermarks, which are no part of a batch scan. */
        static ScanNode of(TableSourceTable table, RowType type) {
            ResolvedCatalogTable definition = table.contextResolvedTable().getResolvedTable();
            ResolvedSchema schema = definition.getResolvedSchema();
            ResolvedSchema stored =
                    new ResolvedSchema(
                            schema.getColumns().stream()
                                    .filter(column -> !(column instanceof Column.ComputedColumn))
                                    .toList(),
                            List.of(),
                            schema.getPrimaryKey().orElse(null),
                            List.of());
            return new ScanNode(
                    table.contextResolvedTable().getIdentifier().getObjectName(),
                    new ResolvedCatalogTable(definition.getOrigin(), stored),
                    List.of(table.abilitySpecs()),
                    type,
                    Math.round(table.getRowCount()));
        }

        @Override
        public RelNode rebuild(RelOptCluster cluster) {
            FlinkContext context = ShortcutUtils.unwrapContext(cluster);
            FlinkTypeFactory types = ShortcutUtils.unwrapTypeFactory(cluster);
            CatalogManager catalogs = context.getCatalogManager();
            ContextResolvedTable resolved =
                    ContextResolvedTable.temporary(
                            ObjectIdentifier.of(
                                    catalogs.getBuiltInCatalogName(),
                                    catalogs.getBuiltInDatabaseName(),
                                    name),
                            table);
            return FlinkLogicalTableSourceScan.create(
                    cluster,
                    List.of(),
                    new TableSourceTable(
                            null,
                            rowType(cluster, type),
                            FlinkStatistic.builder().tableStats(new TableStats(rows)).build(),
                            new DynamicTableSourceSpec(resolved, abilities)
                                    .getScanTableSource(context, types),
                            false,
                            resolved,
                            context,
                            types,
                            abilities.toArray(SourceAbilitySpec[]::new)));
        }
    }

    private record CalcNode(
            Node input, List<RexNode> projection, @Nullable RexNode condition, RowType type)
            implements Node {
        @Override
        public RelNode rebuild(RelOptCluster cluster) {
            RelNode rows = input.rebuild(cluster);
            return FlinkLogicalCalc.create(
                    rows,
                    RexProgram.create(
                            rows.getRowType(),
                            projection,
                            condition,
                            type.getFieldNames(),
                            cluster.getRexBuilder()));
        }
    }

    private record ExpandNode(Node input, List<List<RexNode>> projections, int idField)
            implements Node {
        @Override
        public RelNode rebuild(RelOptCluster cluster) {
            return FlinkLogicalExpand.create(input.rebuild(cluster), projections, idField);
        }
    }

    private record JoinNode(Node left, Node right, JoinRelType kind, RexNode condition)
            implements Node {
        @Override
        public RelNode rebuild(RelOptCluster cluster) {
            return FlinkLogicalJoin.create(
                    left.rebuild(cluster), right.rebuild(cluster), condition, List.of(), kind);
        }
    }

    private record AggregateNode(Node input, List<Integer> keys, List<StoredCall> calls)
            implements Node {
        @Override
        public RelNode rebuild(RelOptCluster cluster) {
            ImmutableBitSet groups = ImmutableBitSet.of(keys);
            return FlinkLogicalAggregate.create(
                    input.rebuild(cluster),
                    groups,
                    List.of(groups),
                    calls.stream().map(StoredCall::rebuild).toList(),
                    List.of());
        }
    }

    private record SortKey(
            int field,
            RelFieldCollation.Direction direction,
            RelFieldCollation.NullDirection nulls) {

        static List<SortKey> of(RelCollation collation) {
            return collation.getFieldCollations().stream()
                    .map(key -> new SortKey(key.getFieldIndex(), key.direction, key.nullDirection))
                    .toList();
        }

        static RelCollation collation(List<SortKey> keys) {
            return RelCollations.of(
                    keys.stream()
                            .map(
                                    key ->
                                            new RelFieldCollation(
                                                    key.field(), key.direction(), key.nulls()))
                            .toList());
        }
    }

    /** Functions with the same partitions, order and frame. */
    private record WindowGroup(
            List<Integer> keys,
            List<SortKey> order,
            boolean byRows,
            RexWindowBound lower,
            RexWindowBound upper,
            List<StoredCall> calls) {

        static WindowGroup of(Window.Group group, Window window) {
            return new WindowGroup(
                    group.keys.toList(),
                    SortKey.of(group.orderKeys),
                    group.isRows,
                    group.lowerBound,
                    group.upperBound,
                    group.getAggregateCalls(window).stream()
                            .map(call -> StoredCall.of(call, window.getCluster()))
                            .toList());
        }

        /**
         * @param arguments the types of the input's fields, and then those of the constants
         * @param first the number of this group's first function among the window's
         */
        Window.Group rebuild(List<RelDataType> arguments, int first) {
            List<Window.RexWinAggCall> functions = new ArrayList<>();
            for (StoredCall stored : calls) {
                AggregateCall call = stored.rebuild();
                List<RexNode> operands =
                        call.getArgList().stream()
                                .<RexNode>map(field -> new RexInputRef(field, arguments.get(field)))
                                .toList();
                functions.add(
                        new Window.RexWinAggCall(
                                call.getAggregation(),
                                call.getType(),
                                operands,
                                first + functions.size(),
                                call.isDistinct(),
                                call.ignoreNulls()));
            }
            return new Window.Group(
                    ImmutableBitSet.of(keys),
                    byRows,
                    lower,
                    upper,
                    SortKey.collation(order),
                    functions);
        }
    }

    private record WindowNode(
            Node input, List<RexNode> constants, List<WindowGroup> groups, RowType type)
            implements Node {
        @Override
        public RelNode rebuild(RelOptCluster cluster) {
            RelNode rows = input.rebuild(cluster);
            List<RelDataType> arguments =
                    new ArrayList<>(RelOptUtil.getFieldTypeList(rows.getRowType()));
            constants.forEach(constant -> arguments.add(constant.getType()));
            List<Window.Group> rebuilt = new ArrayList<>();
            int functions = 0;
            for (WindowGroup group : groups) {
                rebuilt.add(group.rebuild(arguments, functions));
                functions += group.calls().size();
            }
            List<RexLiteral> literals =
                    constants.stream()
                            .map(constant -> (RexLiteral) RexUtil.removeCast(constant))
                            .toList();
            return new FlinkLogicalOverAggregate(
                    cluster,
                    cluster.traitSetOf(FlinkConventions.LOGICAL()),
                    rows,
                    literals,
                    rowType(cluster, type),
                    rebuilt);
        }
    }

    /** The rows whose rank lies in a range. The row type says whether the rank is added to them. */
    private record RankNode(
            Node input,
            List<Integer> keys,
            List<SortKey> order,
            RankType kind,
            long first,
            long last,
            RowType type)
            implements Node {
        @Override
        public RelNode rebuild(RelOptCluster cluster) {
            RelNode rows = input.rebuild(cluster);
            List<RelDataTypeField> fields = rowType(cluster, type).getFieldList();
            return FlinkLogicalRank.create(
                    rows,
                    ImmutableBitSet.of(keys),
                    SortKey.collation(order),
                    kind,
                    new ConstantRankRange(first, last),
                    fields.get(fields.size() - 1),
                    fields.size() > rows.getRowType().getFieldCount());
        }
    }

    private record SortNode(
            Node input, List<SortKey> keys, @Nullable RexNode offset, @Nullable RexNode fetch)
            implements Node {
        @Override
        public RelNode rebuild(RelOptCluster cluster) {
            return FlinkLogicalSort.create(
                    input.rebuild(cluster), SortKey.collation(keys), offset, fetch);
        }
    }

    private record UnionNode(List<Node> inputs, boolean all) implements Node {
        @Override
        public RelNode rebuild(RelOptCluster cluster) {
            return FlinkLogicalUnion.create(
                    inputs.stream().map(input -> input.rebuild(cluster)).toList(), all);
        }
    }
}
