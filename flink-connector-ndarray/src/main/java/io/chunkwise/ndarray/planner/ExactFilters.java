package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.reduce.CellFilter;

import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;

import java.util.List;

/** Translates a predicate into a filter that accepts just the cells that Flink would. */
record ExactFilters(ScanExpressions expressions) {

    CellFilter translate(RexNode predicate) {
        return predicate.isAlwaysTrue() ? CellFilter.ALL : translate(predicate, true);
    }

    /** The cells for which the predicate has the wanted value, rather than the other or NULL. */
    private CellFilter translate(RexNode predicate, boolean wanted) {
        RexNode asked =
                wanted ? predicate : expressions.rex().makeCall(SqlStdOperatorTable.NOT, predicate);
        boolean labels = expressions.isOfLabels(predicate);
        if (ScanExpressions.inputs(predicate).size() == 1) {
            CellFilter ranges = labels ? null : RangeFinder.find(asked, expressions);
            if (ranges != null) {
                return ranges;
            }
            if (labels) {
                return new CellFilter.Computed(expressions.formula(asked));
            }
        }
        // Apart, the parts vary along fewer dimensions, and those on variables may be ranges.
        if (predicate instanceof RexCall call) {
            List<RexNode> operands = call.getOperands();
            if (call.isA(SqlKind.AND) || call.isA(SqlKind.OR)) {
                List<CellFilter> parts =
                        operands.stream().map(operand -> translate(operand, wanted)).toList();
                return call.isA(SqlKind.AND) == wanted
                        ? new CellFilter.And(parts)
                        : new CellFilter.Or(parts);
            }
            if (call.isA(SqlKind.NOT)) {
                return translate(operands.get(0), !wanted);
            }
            if (wanted && call.isA(SqlKind.IS_TRUE)) {
                return translate(operands.get(0), true);
            }
        }
        return new CellFilter.Computed(expressions.formula(asked));
    }
}
