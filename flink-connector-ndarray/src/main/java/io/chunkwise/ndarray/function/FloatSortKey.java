package io.chunkwise.ndarray.function;

import io.chunkwise.core.merge.FloatOrder;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.inference.TypeStrategies;

import org.jspecify.annotations.Nullable;

/**
 * An integer that sorts as a double does, with NaN after all numbers and -0.0 equal to 0.0. Only
 * the planner calls this function.
 */
@Internal
public final class FloatSortKey extends ScalarFunction {

    private static final long serialVersionUID = 1L;

    /** Stated outright, because Flink takes tens of milliseconds to derive it by reflection. */
    @Override
    public TypeInference getTypeInference(DataTypeFactory types) {
        return TypeInference.newBuilder()
                .inputTypeStrategy(InputTypeStrategies.explicitSequence(DataTypes.DOUBLE()))
                .outputTypeStrategy(TypeStrategies.explicit(DataTypes.BIGINT()))
                .build();
    }

    public @Nullable Long eval(@Nullable Double value) {
        return value == null ? null : FloatOrder.key(value + 0.0);
    }
}
