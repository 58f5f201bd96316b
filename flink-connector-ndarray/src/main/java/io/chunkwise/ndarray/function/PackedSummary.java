package io.chunkwise.ndarray.function;

import io.chunkwise.expression.plan.Summary;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.java.typeutils.runtime.ValueSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.inference.ArgumentCount;
import org.apache.flink.table.types.inference.CallContext;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.InputTypeStrategy;
import org.apache.flink.table.types.inference.Signature;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.inference.TypeStrategies;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.Value;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A {@link Summary} of doubles that a reader emits packed into one field of bytes, called a part.
 * The same class is its function's accumulator in Flink, so aggregating blocks and aggregating rows
 * share one computation.
 */
@Internal
public abstract class PackedSummary implements Summary, Value {
    private static final long serialVersionUID = 1L;

    /** The kinds of packed summary. */
    enum Kinds implements Summary.Kind {
        COMOMENTS,
        ALL_VALUES,
        DIGEST;

        @Override
        public PackedSummary start() {
            return switch (this) {
                case COMOMENTS -> new Comoments();
                case ALL_VALUES -> new AllValues();
                case DIGEST -> new Digest();
            };
        }

        @Override
        public List<LogicalType> fieldTypes(List<LogicalType> arguments) {
            return List.of(DataTypes.BYTES().getLogicalType());
        }
    }

    /** Resets the summary to that of an empty group. */
    abstract void clear();

    abstract byte[] pack();

    /** Takes in what another summary of its class has packed. */
    abstract void addPacked(ByteBuffer packed);

    final void addPart(byte @Nullable [] part) {
        if (part != null) {
            addPacked(ByteBuffer.wrap(part));
        }
    }

    @Override
    public final void write(Vector[] fields, int cell) {
        fields[0].set(cell, pack());
    }

    @Override
    public final void write(DataOutputView out) throws IOException {
        byte[] packed = pack();
        out.writeInt(packed.length);
        out.write(packed);
    }

    @Override
    public final void read(DataInputView in) throws IOException {
        byte[] packed = new byte[in.readInt()];
        in.readFully(packed);
        clear();
        addPart(packed);
    }

    /**
     * The type inference of an aggregate that returns a double, and takes either doubles with the
     * given names or one packed part.
     */
    static <S extends PackedSummary> TypeInference functionOf(Class<S> summary, String... names) {
        InputTypeStrategy values =
                InputTypeStrategies.explicitSequence(
                        names,
                        Stream.of(names).map(name -> DataTypes.DOUBLE()).toArray(DataType[]::new));
        return TypeInference.newBuilder()
                .inputTypeStrategy(new ValuesOrParts(values))
                .accumulatorTypeStrategy(
                        TypeStrategies.explicit(
                                DataTypes.RAW(summary, new ValueSerializer<>(summary))))
                .outputTypeStrategy(TypeStrategies.explicit(DataTypes.DOUBLE()))
                .build();
    }

    /** Accepts packed parts too, but leaves them out of the signatures that users are shown. */
    private record ValuesOrParts(InputTypeStrategy values) implements InputTypeStrategy {
        @Override
        public ArgumentCount getArgumentCount() {
            return either().getArgumentCount();
        }

        @Override
        public Optional<List<DataType>> inferInputTypes(CallContext call, boolean throwOnFailure) {
            return either().inferInputTypes(call, throwOnFailure);
        }

        @Override
        public List<Signature> getExpectedSignatures(FunctionDefinition function) {
            return values.getExpectedSignatures(function);
        }

        private InputTypeStrategy either() {
            return InputTypeStrategies.or(
                    values, InputTypeStrategies.explicitSequence(DataTypes.BYTES()));
        }
    }
}
