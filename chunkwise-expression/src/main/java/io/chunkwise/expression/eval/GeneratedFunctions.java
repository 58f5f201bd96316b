package io.chunkwise.expression.eval;

import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.expression.vector.VectorRow;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.TaskInfoImpl;
import org.apache.flink.api.common.functions.DefaultOpenContext;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.functions.util.FunctionUtils;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.functions.util.RuntimeUDFContext;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.metrics.groups.OperatorMetricGroup;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalSerializers;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.util.FlinkRuntimeException;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs the code that Flink generated for some expressions, cell by cell. Used by one thread. */
@Internal
public final class GeneratedFunctions implements AutoCloseable {
    private final ClassLoader loader;
    private final Map<Expression.Generated, FlatMapFunction<RowData, RowData>> openFunctions =
            new HashMap<>();

    /** The class loader must know the functions that a user has defined. */
    public GeneratedFunctions(ClassLoader loader) {
        this.loader = loader;
    }

    /** A source has no runtime context, and generated code needs one for its class loader. */
    public static RuntimeContext runtimeContext(ClassLoader loader, OperatorMetricGroup metrics) {
        return new RuntimeUDFContext(
                new TaskInfoImpl("chunkwise", 1, 0, 1, 0),
                loader,
                new ExecutionConfig(),
                Map.of(),
                new HashMap<>(),
                metrics);
    }

    Kernel kernel(Expression.Generated expression) {
        FlatMapFunction<RowData, RowData> function =
                openFunctions.computeIfAbsent(expression, this::open);
        LogicalType type = expression.type();
        RowData.FieldGetter field = RowData.createFieldGetter(type.copy(true), 0);
        // Generated code reuses the arrays, maps and rows that it builds.
        TypeSerializer<Object> copier =
                type.is(LogicalTypeFamily.PREDEFINED) ? null : InternalSerializers.create(type);
        List<RowData> results = new ArrayList<>();
        ListCollector<RowData> collector = new ListCollector<>(results);
        return (operands, into) -> {
            VectorRow row = new VectorRow(operands);
            for (int cell = 0; cell < into.size; cell++) {
                Exception failure = failureAt(operands, cell);
                if (failure != null) {
                    into.fail(cell, failure);
                    continue;
                }
                try {
                    function.flatMap(row.at(cell), collector);
                    Object value = field.getFieldOrNull(results.remove(0));
                    into.set(cell, value == null || copier == null ? value : copier.copy(value));
                } catch (Exception e) {
                    into.fail(cell, e);
                }
            }
        };
    }

    private static @Nullable Exception failureAt(Vector[] operands, int cell) {
        for (Vector operand : operands) {
            if ((operand.flagsAt(cell) & Vector.FAILED) != 0) {
                return operand.failure;
            }
        }
        return null;
    }

    private FlatMapFunction<RowData, RowData> open(Expression.Generated expression) {
        FlatMapFunction<RowData, RowData> function = expression.code().newInstance(loader);
        FunctionUtils.setFunctionRuntimeContext(
                function,
                runtimeContext(loader, UnregisteredMetricsGroup.createOperatorMetricGroup()));
        try {
            FunctionUtils.openFunction(function, DefaultOpenContext.INSTANCE);
        } catch (Exception e) {
            throw new FlinkRuntimeException(e);
        }
        return function;
    }

    @Override
    public void close() {
        try {
            for (FlatMapFunction<RowData, RowData> function : openFunctions.values()) {
                FunctionUtils.closeFunction(function);
            }
        } catch (Exception e) {
            throw new FlinkRuntimeException(e);
        }
    }
}
