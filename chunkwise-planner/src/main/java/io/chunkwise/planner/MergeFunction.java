package io.chunkwise.planner;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.expressions.Expression;
import org.apache.flink.table.functions.DeclarativeAggregateFunction;
import org.apache.flink.table.functions.FunctionKind;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.inference.TypeStrategies;

/**
 * Merges the partial results of a batch aggregate into a double. It is declarative, so Flink can
 * compute it in a hash table.
 */
@Internal
public abstract class MergeFunction extends DeclarativeAggregateFunction {

    private static final long serialVersionUID = 1L;

    @Override
    public TypeInference getTypeInference(DataTypeFactory types) {
        return TypeInference.newBuilder()
                .outputTypeStrategy(TypeStrategies.explicit(getResultType()))
                .build();
    }

    @Override
    public FunctionKind getKind() {
        return FunctionKind.AGGREGATE;
    }

    @Override
    public DataType getResultType() {
        return DataTypes.DOUBLE();
    }

    @Override
    public Expression[] retractExpressions() {
        throw new UnsupportedOperationException("Batch mode retracts nothing.");
    }
}
