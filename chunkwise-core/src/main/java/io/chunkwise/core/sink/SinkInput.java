package io.chunkwise.core.sink;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.InputFormatOperatorFactory;
import org.apache.flink.streaming.api.transformations.LegacySourceTransformation;
import org.apache.flink.streaming.api.transformations.WithBoundedness;
import org.apache.flink.table.api.ValidationException;

/** What a sink that commits at checkpoints needs of its input. */
@Internal
public final class SinkInput {

    private SinkInput() {}

    /**
     * Refuses an input whose rows would never be committed. A sink calls it from {@code
     * addPreWriteTopology}, which both SQL and DataStream jobs pass through.
     *
     * @param sink what the error calls the sink
     */
    public static void requireCommits(DataStream<?> input, String sink) {
        if (isUnbounded(input)
                && !input.getExecutionEnvironment()
                        .getCheckpointConfig()
                        .isCheckpointingEnabled()) {
            throw new ValidationException(
                    sink
                            + " would never commit: its input is unbounded and checkpointing is off. Set '"
                            + CheckpointingOptions.CHECKPOINTING_INTERVAL.key()
                            + "'.");
        }
    }

    public static boolean isUnbounded(DataStream<?> input) {
        return input.getTransformation().getTransitivePredecessors().stream()
                .anyMatch(SinkInput::isUnboundedSource);
    }

    private static boolean isUnboundedSource(Transformation<?> step) {
        // An input format, such as SQL's VALUES, always ends, although Flink flags it unbounded.
        if (step instanceof LegacySourceTransformation<?> legacy
                && legacy.getOperatorFactory() instanceof InputFormatOperatorFactory) {
            return false;
        }
        return step instanceof WithBoundedness source
                && source.getBoundedness() != Boundedness.BOUNDED;
    }
}
