package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.cf.TimePart;
import io.chunkwise.ndarray.table.NdArrayTableSource;

import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Correlate;
import org.apache.calcite.rel.core.CorrelationId;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.SetOp;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeUtil;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Follows an expression down a plan, to tell whether its values are an array's times. */
final class TimeColumns {

    /** The functions that return one of the values that they are given. */
    private static final Set<String> CHOOSING_FUNCTIONS =
            Set.of(
                    "MIN",
                    "MAX",
                    "FIRST_VALUE",
                    "LAST_VALUE",
                    "LAG",
                    "LEAD",
                    "COALESCE",
                    "IFNULL",
                    "GREATEST",
                    "LEAST");

    /** The inputs of the nodes whose rows subqueries refer to. */
    private final Map<CorrelationId, List<RelNode>> outerInputs = new HashMap<>();

    /** What an expression holds. */
    enum Content {
        TIMES,
        /** A column such as {@code time.date}. */
        DATES,
        OTHER
    }

    /** Call this before asking about the node's subqueries. */
    void enter(RelNode node) {
        node.getVariablesSet().forEach(variable -> outerInputs.put(variable, node.getInputs()));
    }

    /**
     * @param inputs the inputs of the node that contains the expression
     */
    Content of(RexNode expression, List<RelNode> inputs) {
        if (expression instanceof RexInputRef field) {
            return ofInputs(field.getIndex(), inputs);
        }
        if (expression instanceof RexFieldAccess access
                && access.getReferenceExpr() instanceof RexCorrelVariable outer) {
            return ofInputs(
                    access.getField().getIndex(), outerInputs.getOrDefault(outer.id, List.of()));
        }
        if (expression instanceof RexSubQuery query) {
            return query.isA(SqlKind.SCALAR_QUERY) ? ofField(query.rel, 0) : Content.OTHER;
        }
        return expression instanceof RexCall call
                ? common(
                        possibleResults(call)
                                .filter(result -> !RexLiteral.isNullLiteral(result))
                                .map(result -> of(result, inputs)))
                : Content.OTHER;
    }

    private static Stream<RexNode> possibleResults(RexCall call) {
        List<RexNode> operands = call.getOperands();
        if (call.isA(SqlKind.CAST)) {
            // Flink prints a TIMESTAMP in a way of its own, and a shorter string cuts a time.
            RexNode operand = operands.get(0);
            boolean keeps =
                    SqlTypeUtil.isDatetime(call.getType())
                            || (SqlTypeUtil.isCharacter(operand.getType())
                                    && call.getType().getPrecision()
                                            >= operand.getType().getPrecision());
            return keeps ? Stream.of(operand) : Stream.empty();
        }
        if (call.isA(SqlKind.CASE)) {
            return IntStream.range(0, operands.size())
                    .filter(i -> i % 2 == 1 || i == operands.size() - 1)
                    .mapToObj(operands::get);
        }
        return isChoosingFunction(call.getOperator().getName())
                ? operands.stream().filter(operand -> !SqlTypeUtil.isNumeric(operand.getType()))
                : Stream.empty();
    }

    /** A node numbers the fields of all its inputs consecutively. */
    private Content ofInputs(int field, List<RelNode> inputs) {
        int rest = field;
        for (RelNode input : inputs) {
            if (rest < input.getRowType().getFieldCount()) {
                return ofField(input, rest);
            }
            rest -= input.getRowType().getFieldCount();
        }
        return Content.OTHER;
    }

    private Content ofField(RelNode node, int field) {
        List<RelNode> inputs = node.getInputs();
        String name = node.getRowType().getFieldNames().get(field);
        if (node instanceof TableScan scan) {
            // A part of the plan that several statements share has been optimized already.
            return scan.getTable() instanceof IntermediateRelTable shared
                    ? ofField(shared.relNode(), field)
                    : ofColumn(scan, name);
        }
        if (node instanceof Project project) {
            return of(project.getProjects().get(field), inputs);
        }
        if (node instanceof Calc calc) {
            RexProgram program = calc.getProgram();
            return of(program.expandLocalRef(program.getProjectList().get(field)), inputs);
        }
        if (node instanceof Aggregate aggregate) {
            return ofAggregate(aggregate, field);
        }
        if (node instanceof SetOp) {
            return common(inputs.stream().map(input -> ofField(input, field)));
        }
        if (node instanceof Join || node instanceof Correlate) {
            return ofInputs(field, inputs);
        }
        // Filters, sorts, windows and the like pass their input's fields on.
        int passed =
                inputs.size() == 1 ? inputs.get(0).getRowType().getFieldNames().indexOf(name) : -1;
        return passed < 0 ? Content.OTHER : ofField(inputs.get(0), passed);
    }

    private Content ofAggregate(Aggregate aggregate, int field) {
        if (field < aggregate.getGroupCount()) {
            return ofField(aggregate.getInput(), aggregate.getGroupSet().nth(field));
        }
        List<AggregateCall> calls = aggregate.getAggCallList();
        int position = field - aggregate.getGroupCount();
        return position < calls.size()
                        && isChoosingFunction(calls.get(position).getAggregation().getName())
                ? ofField(aggregate.getInput(), calls.get(position).getArgList().get(0))
                : Content.OTHER;
    }

    private static Content ofColumn(TableScan scan, String name) {
        if (!(scan.getTable() instanceof TableSourceTable table
                && table.tableSource() instanceof NdArrayTableSource source
                && source.survey().isTime(name))) {
            return Content.OTHER;
        }
        return name.toLowerCase(Locale.ROOT).endsWith(TimePart.DATE.columnName(""))
                ? Content.DATES
                : Content.TIMES;
    }

    private static boolean isChoosingFunction(String function) {
        return CHOOSING_FUNCTIONS.contains(function.toUpperCase(Locale.ROOT));
    }

    private static Content common(Stream<Content> contents) {
        return contents.reduce((one, other) -> one == other ? one : Content.OTHER)
                .orElse(Content.OTHER);
    }
}
