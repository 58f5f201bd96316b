package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.cf.CfCalendar;
import io.chunkwise.ndarray.cf.TimeLiteral;
import io.chunkwise.ndarray.planner.TimeColumns.Content;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.util.DateString;
import org.apache.calcite.util.TimestampString;
import org.jspecify.annotations.Nullable;

import java.time.LocalTime;
import java.time.YearMonth;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;

import static java.util.Objects.requireNonNull;

/**
 * Makes a comparison of an array's time with a literal mean the same in every calendar.
 *
 * <p>A time in a model calendar is a string, so {@code time <= '2050-06-30'} would compare letters
 * and miss that day's midnight. This rewrite spells each such literal as the column spells its
 * times. It runs before Flink's own rules, which fold and push down comparisons as they find them.
 */
@Internal
public final class TimeComparisons implements UnaryOperator<RelNode> {

    private static final Set<SqlKind> COMPARISONS =
            Set.of(
                    SqlKind.EQUALS,
                    SqlKind.NOT_EQUALS,
                    SqlKind.LESS_THAN,
                    SqlKind.LESS_THAN_OR_EQUAL,
                    SqlKind.GREATER_THAN,
                    SqlKind.GREATER_THAN_OR_EQUAL,
                    SqlKind.IS_DISTINCT_FROM,
                    SqlKind.IS_NOT_DISTINCT_FROM);

    @Override
    public RelNode apply(RelNode root) {
        return rewrite(root, new TimeColumns());
    }

    private static RelNode rewrite(RelNode node, TimeColumns columns) {
        columns.enter(node);
        List<RelNode> inputs =
                node.getInputs().stream().map(input -> rewrite(input, columns)).toList();
        RelNode copy =
                inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
        return copy.accept(
                new ComparisonShuttle(node.getCluster().getRexBuilder(), inputs, columns));
    }

    /** Rewrites the expressions of one node. */
    private static final class ComparisonShuttle extends RexShuttle {

        private final RexBuilder rex;
        private final List<RelNode> inputs;
        private final TimeColumns columns;

        ComparisonShuttle(RexBuilder rex, List<RelNode> inputs, TimeColumns columns) {
            this.rex = rex;
            this.inputs = inputs;
            this.columns = columns;
        }

        @Override
        public RexNode visitSubQuery(RexSubQuery query) {
            RelNode rewritten = rewrite(query.rel, columns);
            return super.visitSubQuery(
                    rewritten.equals(query.rel) ? query : query.clone(rewritten));
        }

        @Override
        public RexNode visitCall(RexCall original) {
            RexCall call = (RexCall) super.visitCall(original);
            RexNode rewritten = null;
            if (call.isA(SqlKind.SEARCH) && textOfTime(call.getOperands().get(0)) != null) {
                // Calcite has folded an IN or a BETWEEN into ranges.
                rewritten = RexUtil.expandSearch(rex, null, call).accept(this);
            } else if (call.isA(COMPARISONS)) {
                RexNode left = call.getOperands().get(0);
                RexNode right = call.getOperands().get(1);
                rewritten =
                        literalText(right) != null
                                ? comparison(call.getKind(), left, right)
                                : comparison(call.getKind().reverse(), right, left);
            }
            return rewritten == null ? call : rex.ensureType(call.getType(), rewritten, false);
        }

        /** The rewritten comparison, or null if there is nothing to change. */
        private @Nullable RexNode comparison(SqlKind kind, RexNode value, RexNode constant) {
            String text = literalText(constant);
            if (text == null || columns.of(value, inputs) == Content.OTHER) {
                return null;
            }
            RexNode column = textOfTime(value);
            if (column == null) {
                return compareSqlTime(kind, value, constant, text);
            }
            TimeLiteral time = TimeLiteral.parse(text).orElseThrow(() -> noTime(text));
            requireDay(kind, time, text);
            if (columns.of(column, inputs) == Content.DATES) {
                // A DATE column takes only the date of a string, too.
                boolean cut =
                        SqlTypeUtil.isCharacter(constant.getType())
                                || time.clock().equals(LocalTime.MIN);
                return compare(kind, column, cut ? time.day() : time);
            }
            return isDate(value) || isDate(constant)
                    ? compareWholeDay(kind, column, time)
                    : compare(kind, column, time);
        }

        /**
         * Respells a string that is compared with a time of an SQL type, since Flink parses fewer
         * spellings and takes 31 June for 30 June. Returns null if there is nothing to change.
         */
        private @Nullable RexNode compareSqlTime(
                SqlKind kind, RexNode value, RexNode constant, String text) {
            TimeLiteral time = TimeLiteral.parse(text).orElse(null);
            boolean instant =
                    value.getType().getSqlTypeName() == SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE;
            if (time == null
                    || !SqlTypeUtil.isCharacter(RexUtil.removeCast(constant).getType())
                    || (instant && text.contains("Z"))) {
                return null;
            }
            requireDay(kind, time, text);
            CfCalendar.Day day = time.day();
            if (!YearMonth.of(day.year(), day.month()).isValidDay(day.day())) {
                throw new ValidationException(
                        "The date of '" + text + "' does not exist in the standard calendar.");
            }
            RexNode spelled = rex.makeLiteral((isDate(value) ? day : time).toString());
            return rex.makeCall(
                    RexUtil.op(kind),
                    value,
                    constant.isA(SqlKind.CAST)
                            ? rex.makeAbstractCast(constant.getType(), spelled, false)
                            : spelled);
        }

        /** Compares only the time's date, with no cast, which would fail on 30 February. */
        private RexNode compareWholeDay(SqlKind kind, RexNode column, TimeLiteral date) {
            TimeLiteral first = date.at(LocalTime.MIN);
            TimeLiteral last = date.at(LocalTime.MAX);
            RexNode within =
                    rex.makeCall(
                            SqlStdOperatorTable.AND,
                            compare(SqlKind.GREATER_THAN_OR_EQUAL, column, first),
                            compare(SqlKind.LESS_THAN_OR_EQUAL, column, last));
            return switch (kind) {
                case LESS_THAN, GREATER_THAN_OR_EQUAL -> compare(kind, column, first);
                case GREATER_THAN, LESS_THAN_OR_EQUAL -> compare(kind, column, last);
                case NOT_EQUALS -> rex.makeCall(SqlStdOperatorTable.NOT, within);
                case IS_DISTINCT_FROM -> rex.makeCall(SqlStdOperatorTable.IS_NOT_TRUE, within);
                case IS_NOT_DISTINCT_FROM -> rex.makeCall(SqlStdOperatorTable.IS_TRUE, within);
                default -> within;
            };
        }

        private RexNode compare(SqlKind kind, RexNode column, Object time) {
            return rex.makeCall(RexUtil.op(kind), column, rex.makeLiteral(time.toString()));
        }

        /**
         * The expression for a time that is a string, without the cast that Flink adds to compare
         * it with a DATE or TIMESTAMP literal. Null if the value is no such time.
         */
        private @Nullable RexNode textOfTime(RexNode value) {
            RexNode inner =
                    value.isA(SqlKind.CAST)
                                    && (isDate(value)
                                            || value.getType().getSqlTypeName()
                                                    == SqlTypeName.TIMESTAMP)
                            ? ((RexCall) value).getOperands().get(0)
                            : value;
            return SqlTypeUtil.isCharacter(inner.getType())
                            && columns.of(inner, inputs) != Content.OTHER
                    ? inner
                    : null;
        }
    }

    /**
     * The text of a string, a date or a timestamp, through any casts; null if the expression is no
     * such literal.
     */
    private static @Nullable String literalText(RexNode constant) {
        if (!(RexUtil.removeCast(constant) instanceof RexLiteral literal) || literal.isNull()) {
            return null;
        }
        return switch (literal.getType().getSqlTypeName()) {
            case CHAR, VARCHAR -> literal.getValueAs(String.class);
            case DATE -> requireNonNull(literal.getValueAs(DateString.class)).toString();
            case TIMESTAMP -> requireNonNull(literal.getValueAs(TimestampString.class)).toString();
            default -> null;
        };
    }

    private static boolean isDate(RexNode node) {
        return node.getType().getSqlTypeName() == SqlTypeName.DATE;
    }

    /**
     * Allows a literal without a day only with {@code >=} and {@code <}. With other operators, a
     * month could mean its start or the whole month.
     */
    private static void requireDay(SqlKind kind, TimeLiteral time, String text) {
        if (!time.hasDay() && kind != SqlKind.GREATER_THAN_OR_EQUAL && kind != SqlKind.LESS_THAN) {
            throw noTime(text);
        }
    }

    private static ValidationException noTime(String text) {
        return new ValidationException(
                "A time is compared with '"
                        + text
                        + "'. Write a date or a date and time, such as '2050-06-01' or '2050-06-01 12:00:00'.");
    }
}
