package io.chunkwise.planner;

import io.chunkwise.planner.input.InputOperator;
import io.chunkwise.planner.input.InputPartitioning;
import io.chunkwise.planner.input.InputRows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.TransformationSinkProvider;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * The table that stands for the part of a query that a connector computes with its own steps, such
 * as filters, joins and aggregates, in place of Flink's operators.
 *
 * <p>Without inputs it is scanned like any table. With inputs it takes the place of a sink in the
 * middle of the plan: of all the nodes that Flink can store in a compiled plan, only a sink hands a
 * connector its input, and takes any transformation in return.
 *
 * @param source runs the steps. Its readers implement {@link
 *     io.chunkwise.planner.input.InputReceiver} if there are inputs
 * @param type the type of the rows that the source produces
 * @param inputs the row types of the other parts of the query that its readers need
 * @param shuffle which of those rows each reader gets; null if every reader gets all rows
 */
@Internal
public record StepTable(
        Source<RowData, ?, ?> source,
        RowType type,
        List<RowType> inputs,
        @Nullable Integer parallelism,
        @Nullable InputPartitioning shuffle)
        implements ScanTableSource, DynamicTableSink {

    /** A table whose inputs are all broadcast. */
    public StepTable(
            Source<RowData, ?, ?> source,
            RowType type,
            List<RowType> inputs,
            @Nullable Integer parallelism) {
        this(source, type, inputs, parallelism, null);
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        return ChangelogMode.insertOnly();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        return SourceProvider.of(source, parallelism);
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
        return (TransformationSinkProvider)
                sink ->
                        InputOperator.transformation(
                                source,
                                type,
                                sink.getInputTransformation(),
                                new InputRows(inputs),
                                parallelism,
                                shuffle);
    }

    @Override
    public StepTable copy() {
        return this;
    }

    @Override
    public String asSummaryString() {
        return "ChunkwiseSteps";
    }
}
