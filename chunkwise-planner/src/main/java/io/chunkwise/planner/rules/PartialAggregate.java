package io.chunkwise.planner.rules;

import io.chunkwise.expression.plan.Measure;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.plan.Summary;
import io.chunkwise.planner.MergeExtremes;
import io.chunkwise.planner.MergeFunction;
import io.chunkwise.planner.MergeMoments;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ContextResolvedFunction;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlAggFunction;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalAggregate;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.SqlAggFunction;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.util.ImmutableBitSet;
import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * An aggregate in two halves: partial results that readers gather, and the nodes that merge them.
 */
@Internal
public final class PartialAggregate {
    private final Aggregate original;
    private final RexBuilder rex;
    private final List<RexNode> keys;
    private final List<Part> parts = new ArrayList<>();

    /** For each of the aggregate's calls, the measures that it needs. */
    private final List<List<Part>> partsOfCalls = new ArrayList<>();

    private final List<String> descriptions = new ArrayList<>();

    /** A measure before its translation. Calls that need the same measure share it. */
    private record Part(
            Measure.Statistic statistic,
            List<RexNode> arguments,
            Summary.@Nullable Kind summaries) {
        Part(Measure.Statistic statistic, @Nullable RexNode value) {
            this(statistic, value == null ? List.of() : List.of(value), null);
        }

        int width() {
            if (summaries != null) {
                return summaries
                        .fieldTypes(arguments.stream().map(ExpressionTranslator::typeOf).toList())
                        .size();
            }
            return statistic == Measure.Statistic.MOMENTS ? 3 : 1;
        }
    }

    /**
     * @param inputs the fields of the aggregate's input, in terms of the plan's columns
     * @param text describes such an expression for EXPLAIN
     */
    public PartialAggregate(
            Aggregate aggregate, List<RexNode> inputs, Function<RexNode, String> text)
            throws DeclinedException {
        this.original = aggregate;
        this.rex = aggregate.getCluster().getRexBuilder();
        this.keys = aggregate.getGroupSet().asList().stream().map(inputs::get).toList();
        if (aggregate.getGroupType() != Aggregate.Group.SIMPLE
                || aggregate.getRowType().getFieldCount() == 0
                || keys.size() >= Long.SIZE) {
            throw new DeclinedException("it has grouping sets, no result, or too many keys");
        }
        for (RexNode key : keys) {
            LogicalType type = ExpressionTranslator.typeOf(key);
            if (!type.isAnyOf(
                            LogicalTypeFamily.NUMERIC,
                            LogicalTypeFamily.CHARACTER_STRING,
                            LogicalTypeFamily.DATETIME)
                    && !type.is(LogicalTypeRoot.BOOLEAN)) {
                throw new DeclinedException("it groups by a value of type " + type);
            }
        }
        for (AggregateCall call : aggregate.getAggCallList()) {
            List<RexNode> arguments = arguments(call, inputs);
            Summary.Kind summaries = summaries(call);
            List<Part> needed =
                    summaries != null
                            ? List.of(new Part(Measure.Statistic.SUMMARY, arguments, summaries))
                            : parts(call, arguments.isEmpty() ? null : arguments.get(0));
            needed.stream().filter(part -> !parts.contains(part)).forEach(parts::add);
            partsOfCalls.add(needed);
            descriptions.add(
                    (isMoments(call) ? "VARIANCE" : call.getAggregation().getName())
                            + "("
                            + (arguments.isEmpty()
                                    ? "*"
                                    : arguments.stream()
                                            .map(text)
                                            .collect(Collectors.joining(", ")))
                            + ")");
        }
    }

    /** The keys, in terms of the plan's columns. */
    public List<RexNode> keys() {
        return keys;
    }

    /** The calls, as EXPLAIN shows them. */
    public List<String> descriptions() {
        return descriptions;
    }

    public Result.Partials partials(ExpressionTranslator translator) {
        return new Result.Partials(
                keys.stream().map(translator::translate).toList(),
                parts.stream()
                        .map(
                                part ->
                                        new Measure(
                                                part.statistic(),
                                                part.arguments().stream()
                                                        .map(translator::translate)
                                                        .toList(),
                                                part.summaries()))
                        .toList());
    }

    /**
     * The type of the partial rows. The keys have the names and types that the aggregate gives
     * them.
     */
    public RowType partialType(Result.Partials partials) {
        List<RowType.RowField> fields =
                new ArrayList<>(
                        FlinkTypeFactory.toLogicalRowType(original.getRowType())
                                .getFields()
                                .subList(0, keys.size()));
        partials.fieldTypes().stream()
                .skip(keys.size())
                .forEach(
                        type -> fields.add(new RowType.RowField("partial$" + fields.size(), type)));
        return new RowType(false, fields);
    }

    /** Builds the nodes that merge the partial rows into the original aggregate's rows. */
    public RelNode merge(RelNode partials) {
        List<AggregateCall> merges = new ArrayList<>();
        List<RexNode> results = new ArrayList<>();
        for (int key = 0; key < keys.size(); key++) {
            results.add(rex.makeInputRef(partials, key));
        }
        for (List<Part> needed : partsOfCalls) {
            List<RexNode> merged = new ArrayList<>();
            for (Part part : needed) {
                AggregateCall call =
                        mergeOf(
                                part,
                                original.getAggCallList().get(results.size() - keys.size()),
                                partials);
                if (!merges.contains(call)) {
                    merges.add(call);
                }
                merged.add(new RexInputRef(keys.size() + merges.indexOf(call), call.getType()));
            }
            // A mean divides a sum by a count. The sum of no values is NULL, so nothing is divided
            // by 0.
            RexNode result =
                    merged.size() == 1
                            ? merged.get(0)
                            : rex.makeCall(FlinkSqlOperatorTable.DIVIDE, merged);
            RelDataType type = original.getRowType().getFieldList().get(results.size()).getType();
            results.add(
                    result.getType().equals(type)
                            ? result
                            : rex.makeAbstractCast(type, result, false));
        }
        RelNode merged = aggregate(partials, merges);
        RexProgram program =
                RexProgram.create(merged.getRowType(), results, null, original.getRowType(), rex);
        if (!program.isTrivial()) {
            return FlinkLogicalCalc.create(merged, program);
        }
        // Flink refuses a calc that only renames, so the merges take the original's names instead.
        List<String> names = original.getRowType().getFieldNames();
        return aggregate(
                partials,
                IntStream.range(0, merges.size())
                        .mapToObj(call -> merges.get(call).withName(names.get(keys.size() + call)))
                        .toList());
    }

    /** The SQL function of a merge, for the plan that a node belongs to. */
    public static SqlAggFunction asSql(MergeFunction function, RelNode node) {
        return BridgingSqlAggFunction.of(
                ShortcutUtils.unwrapContext(node),
                ShortcutUtils.unwrapTypeFactory(node),
                ContextResolvedFunction.anonymous(function));
    }

    private RelNode aggregate(RelNode partials, List<AggregateCall> calls) {
        ImmutableBitSet groups = ImmutableBitSet.range(keys.size());
        return FlinkLogicalAggregate.create(
                partials, groups, List.of(groups), calls, original.getHints());
    }

    @SuppressWarnings("NullAway") // Calcite infers what is null.
    private AggregateCall mergeOf(Part part, AggregateCall call, RelNode partials) {
        boolean ofFloats =
                part.arguments().stream()
                        .anyMatch(argument -> SqlTypeUtil.isApproximateNumeric(argument.getType()));
        SqlAggFunction function =
                switch (part.statistic()) {
                    case COUNT -> FlinkSqlOperatorTable.SUM0;
                    case SUM ->
                            call.getAggregation().getKind() == SqlKind.SUM0
                                    ? FlinkSqlOperatorTable.SUM0
                                    : FlinkSqlOperatorTable.SUM;
                    case SUMMARY -> call.getAggregation();
                    case MIN ->
                            ofFloats
                                    ? asSql(new MergeExtremes.Least(), original)
                                    : FlinkSqlOperatorTable.MIN;
                    case MAX ->
                            ofFloats
                                    ? asSql(new MergeExtremes.Greatest(), original)
                                    : FlinkSqlOperatorTable.MAX;
                    case MOMENTS -> asSql(new MergeMoments(), original);
                };
        int first =
                keys.size() + parts.stream().limit(parts.indexOf(part)).mapToInt(Part::width).sum();
        return AggregateCall.create(
                function,
                false,
                false,
                false,
                List.of(),
                IntStream.range(first, first + part.width()).boxed().toList(),
                -1,
                null,
                RelCollations.EMPTY,
                keys.size(),
                partials,
                null,
                null);
    }

    /**
     * The kind of summary that the call's function keeps, or null if it is no {@link
     * Summary.Aggregate}.
     */
    private static Summary.@Nullable Kind summaries(AggregateCall call) {
        return call.getAggregation() instanceof BridgingSqlAggFunction bridge
                        && bridge.getDefinition() instanceof Summary.Aggregate function
                ? function.summaries()
                : null;
    }

    /** A call's arguments. The first argument is NULL where the call's FILTER rejects a row. */
    private List<RexNode> arguments(AggregateCall call, List<RexNode> inputs)
            throws DeclinedException {
        if (call.isDistinct() || (call.getArgList().size() > 1 && summaries(call) == null)) {
            throw new DeclinedException("it has the aggregate " + call);
        }
        List<RexNode> values =
                new ArrayList<>(call.getArgList().stream().map(inputs::get).toList());
        if (!call.hasFilter()) {
            return values;
        }
        RexNode kept = values.isEmpty() ? rex.makeLiteral(true) : values.remove(0);
        RelDataType type = rex.getTypeFactory().createTypeWithNullability(kept.getType(), true);
        values.add(
                0,
                rex.makeCall(
                        type,
                        FlinkSqlOperatorTable.CASE,
                        List.of(inputs.get(call.filterArg), kept, rex.makeNullLiteral(type))));
        return values;
    }

    private List<Part> parts(AggregateCall call, @Nullable RexNode argument)
            throws DeclinedException {
        SqlKind kind = call.getAggregation().getKind();
        Part count = new Part(Measure.Statistic.COUNT, argument);
        if (kind == SqlKind.COUNT) {
            return List.of(count);
        }
        if (argument != null) {
            LogicalType type = ExpressionTranslator.typeOf(argument);
            boolean number = NativeCalls.isPrimitiveNumber(type);
            Part sum = new Part(Measure.Statistic.SUM, argument);
            if ((kind == SqlKind.MIN || kind == SqlKind.MAX)
                    && (type.isAnyOf(
                                    LogicalTypeFamily.NUMERIC,
                                    LogicalTypeFamily.DATETIME,
                                    LogicalTypeFamily.CHARACTER_STRING)
                            || type.is(LogicalTypeRoot.BOOLEAN))) {
                return List.of(
                        new Part(
                                kind == SqlKind.MIN ? Measure.Statistic.MIN : Measure.Statistic.MAX,
                                argument));
            }
            if (number && (kind == SqlKind.SUM || kind == SqlKind.SUM0 || kind == SqlKind.AVG)) {
                return kind == SqlKind.AVG ? List.of(sum, count) : List.of(sum);
            }
            if (type instanceof DecimalType decimal
                    && DecimalData.isCompact(decimal.getPrecision())
                    && (kind == SqlKind.SUM || kind == SqlKind.SUM0)) {
                return List.of(sum);
            }
            if (number && isMoments(call)) {
                RelDataType doubles =
                        rex.getTypeFactory()
                                .createTypeWithNullability(
                                        rex.getTypeFactory().createSqlType(SqlTypeName.DOUBLE),
                                        true);
                return List.of(
                        new Part(
                                Measure.Statistic.MOMENTS,
                                rex.makeAbstractCast(doubles, argument, false)));
            }
        }
        throw new DeclinedException(
                "it has the aggregate "
                        + call.getAggregation().getName()
                        + (argument == null ? "" : " of " + argument.getType()));
    }

    /**
     * Whether the call is to Welford's sum of squared distances. Flink rewrites each variance and
     * standard deviation into that function and a count.
     */
    static boolean isMoments(AggregateCall call) {
        // Flink 2.2 has no constant for this function.
        return call.getAggregation().getName().equals("$WELFORD_M2$1");
    }
}
