package io.chunkwise.expression.plan;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.GeneratedFunction;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;

/** A function of a plan's columns, with the meaning that it has in Flink SQL. */
@Internal
public sealed interface Expression extends Serializable {
    LogicalType type();

    default List<Expression> operands() {
        return List.of();
    }

    /** The numbers of the columns that the expression reads, perhaps with repeats. */
    default IntStream columns() {
        return operands().stream().flatMapToInt(Expression::columns);
    }

    /** The operand of a cast from FLOAT to DOUBLE, which changes no value; otherwise this. */
    default Expression withoutWidening() {
        return this instanceof Call call
                        && call.operation() == Operation.CAST
                        && call.type().is(LogicalTypeRoot.DOUBLE)
                        && call.operands().get(0).type().is(LogicalTypeRoot.FLOAT)
                ? call.operands().get(0)
                : this;
    }

    /** A column of the plan, by its number. */
    record Reference(int column, LogicalType type) implements Expression {
        @Override
        public IntStream columns() {
            return IntStream.of(column);
        }
    }

    /** A number, a truth value as 1 or 0, or a NULL of any type. */
    record Constant(@Nullable Number value, LogicalType type) implements Expression {}

    /** A call of an {@link Operation}, which runs as a loop over primitive arrays. */
    record Call(Operation operation, List<Expression> operands, LogicalType type)
            implements Expression {
        public static Call of(Operation operation, LogicalType type, Expression... operands) {
            return new Call(operation, List.of(operands), type);
        }

        /** A call whose result is a truth value. */
        public static Call test(Operation operation, Expression... operands) {
            return of(operation, new BooleanType(), operands);
        }
    }

    /** A call of a Chunkwise function that reads vectors directly. */
    record BatchFunctionCall(BatchFunction function, List<Expression> operands, LogicalType type)
            implements Expression {}

    /**
     * Any other function, as the code that Flink generated for it.
     *
     * @param code turns a row of the operands into a row of the result
     */
    record Generated(
            GeneratedFunction<FlatMapFunction<RowData, RowData>> code,
            List<Expression> operands,
            LogicalType type)
            implements Expression {}
}
