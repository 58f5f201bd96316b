package io.chunkwise.ndarray.reduce;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.DefaultOpenContext;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.functions.util.FunctionUtils;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.GeneratedFunction;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.FlinkRuntimeException;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * An expression of some columns. Flink generated its code, so it means just what it does in a plan.
 *
 * @param code turns a row of the columns into a row of the value; null for the one column itself
 */
@Internal
public record Formula(
        List<String> columns,
        LogicalType type,
        @Nullable GeneratedFunction<FlatMapFunction<RowData, RowData>> code)
        implements Serializable {

    /**
     * What a formula gives where it throws. That is an error only if a filter accepts the cell, as
     * with {@code 1 / x} beside {@code x <> 0}.
     */
    public record Failure(Exception cause) {
        RuntimeException rethrown() {
            return cause instanceof RuntimeException unchecked
                    ? unchecked
                    : new FlinkRuntimeException(cause);
        }
    }

    /** A function for one thread, which gives a value, null or a {@link Failure}. */
    public Function<RowData, @Nullable Object> instantiate(ClassLoader loader) {
        RowData.FieldGetter value = RowData.createFieldGetter(type.copy(true), 0);
        if (code == null) {
            return value::getFieldOrNull;
        }
        FlatMapFunction<RowData, RowData> function = code.newInstance(loader);
        try {
            FunctionUtils.openFunction(function, DefaultOpenContext.INSTANCE);
        } catch (Exception e) {
            throw new FlinkRuntimeException(e);
        }
        List<RowData> results = new ArrayList<>();
        ListCollector<RowData> collector = new ListCollector<>(results);
        return row -> {
            try {
                function.flatMap(row, collector);
                return value.getFieldOrNull(results.remove(0));
            } catch (Exception e) {
                return new Failure(e);
            }
        };
    }
}
