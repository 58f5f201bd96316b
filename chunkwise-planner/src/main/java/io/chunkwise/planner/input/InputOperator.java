package io.chunkwise.planner.input;

import io.chunkwise.core.source.UntimedOutput;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.metrics.groups.SourceReaderMetricGroup;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.metrics.groups.InternalSourceReaderMetricGroup;
import org.apache.flink.streaming.api.operators.AbstractInput;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorV2;
import org.apache.flink.streaming.api.operators.BoundedMultiInput;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.Input;
import org.apache.flink.streaming.api.operators.InputSelectable;
import org.apache.flink.streaming.api.operators.InputSelection;
import org.apache.flink.streaming.api.operators.MultipleInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.api.transformations.MultipleInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.streaming.runtime.partitioner.BroadcastPartitioner;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.UserCodeClassLoader;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * Runs a source's reader behind a broadcast input, in batch mode.
 *
 * <ol>
 *   <li>It hands the reader every row of its first input, and then starts it.
 *   <li>It hands the reader the splits of its second input, a {@link SplitRelay}. After each split
 *       it polls the reader until the reader asks for another, so the reader's prefetch never runs
 *       dry.
 *   <li>After the last split it polls the reader to its end.
 * </ol>
 *
 * <p>With an {@link InputPartitioning}, a third input has the rows that are not broadcast. The
 * reader gets those too before it starts.
 *
 * <p>The operator has no state. After a failure the task runs again, and the enumerator gets the
 * task's splits back.
 */
@Internal
public final class InputOperator<S extends SourceSplit> extends AbstractStreamOperatorV2<RowData>
        implements MultipleInputStreamOperator<RowData>, InputSelectable, BoundedMultiInput {
    private static final long serialVersionUID = 1L;

    private static final int ROWS = 1;
    private static final int SPLITS = 2;
    private static final int SHUFFLED_ROWS = 3;
    private static final InputSelection ALL_ROWS =
            new InputSelection.Builder().select(ROWS).select(SHUFFLED_ROWS).build(SHUFFLED_ROWS);

    private final Source<RowData, S, ?> source;
    private final InputRows layout;
    private final SourceReaderContext context;
    private final ReaderOutput<RowData> results = new Results();
    private @Nullable SourceReader<RowData, S> reader;
    private final boolean shuffled;
    private int rowInputsLeft;
    private boolean wantsSplit;
    private boolean readerEnded;

    private InputOperator(
            StreamOperatorParameters<RowData> parameters,
            Source<RowData, S, ?> source,
            InputRows layout,
            boolean shuffled) {
        super(parameters, shuffled ? SHUFFLED_ROWS : SPLITS);
        this.shuffled = shuffled;
        this.rowInputsLeft = shuffled ? 2 : 1;
        this.source = source;
        this.layout = layout;
        this.context = new ReaderContext(parameters.getContainingTask().getEnvironment());
    }

    /** Builds the transformation that produces the source's rows from the rows of its inputs. */
    public static <S extends SourceSplit> Transformation<RowData> transformation(
            Source<RowData, S, ?> source,
            RowType type,
            Transformation<RowData> inputs,
            InputRows layout,
            @Nullable Integer parallelism,
            @Nullable InputPartitioning shuffle) {
        int tasks = parallelism == null ? ExecutionConfig.PARALLELISM_DEFAULT : parallelism;
        MultipleInputTransformation<RowData> read =
                new MultipleInputTransformation<>(
                        "Read with input",
                        new Factory<>(source, layout, shuffle != null),
                        InternalTypeInfo.of(type),
                        tasks,
                        parallelism != null);
        if (shuffle == null) {
            read.addInput(new PartitionTransformation<>(inputs, new BroadcastPartitioner<>()));
            read.addInput(splits(source, tasks, parallelism != null));
            read.setChainingStrategy(ChainingStrategy.HEAD_WITH_SOURCES);
        } else {
            read.addInput(
                    new PartitionTransformation<>(
                            ShuffledEdges.select(inputs, layout, shuffle, /* shuffled= */ false),
                            new BroadcastPartitioner<>()));
            read.addInput(
                    ShuffledEdges.splits(
                            splits(source, 1, /* tasksAreFixed= */ true), source, shuffle));
            read.addInput(ShuffledEdges.rows(inputs, layout, shuffle));
        }
        return read;
    }

    private static Transformation<byte[]> splits(
            Source<RowData, ?, ?> source, int tasks, boolean tasksAreFixed) {
        return new SourceTransformation<>(
                "Splits",
                new SplitRelay<>(source),
                WatermarkStrategy.noWatermarks(),
                PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO,
                tasks,
                tasksAreFixed);
    }

    @Override
    public void open() throws Exception {
        super.open();
        reader = source.createReader(context);
    }

    @Override
    @SuppressWarnings("rawtypes") // As Flink declares it.
    public List<Input> getInputs() {
        return shuffled
                ? List.of(new RowInput(ROWS), new SplitInput(), new RowInput(SHUFFLED_ROWS))
                : List.of(new RowInput(ROWS), new SplitInput());
    }

    @Override
    public InputSelection nextSelection() {
        if (rowInputsLeft == 0) {
            return InputSelection.SECOND;
        }
        return shuffled ? ALL_ROWS : InputSelection.FIRST;
    }

    @Override
    public void endInput(int input) throws Exception {
        if (input != SPLITS) {
            if (--rowInputsLeft == 0) {
                reader().start();
            }
        } else {
            wantsSplit = false;
            reader().notifyNoMoreSplits();
            while (!readerEnded) {
                poll();
            }
        }
    }

    @Override
    public void close() throws Exception {
        try {
            if (reader != null) {
                reader.close();
            }
        } finally {
            super.close();
        }
    }

    private SourceReader<RowData, S> reader() {
        return requireNonNull(reader);
    }

    private void poll() throws Exception {
        if (Thread.interrupted()) {
            throw new InterruptedException("The task was cancelled.");
        }
        InputStatus status = reader().pollNext(results);
        readerEnded = status == InputStatus.END_OF_INPUT;
        if (status == InputStatus.NOTHING_AVAILABLE && !wantsSplit) {
            reader().isAvailable().get();
        }
    }

    @SuppressWarnings("unchecked") // The base class implements one of its own methods so.
    private final class RowInput extends AbstractInput<RowData, RowData> {
        private final int numberField = layout.firstField(layout.inputs().size());
        private final List<ProjectedRowData> views = layout.views();

        RowInput(int number) {
            super(InputOperator.this, number);
        }

        @Override
        public void processElement(StreamRecord<RowData> element) throws IOException {
            int input = element.getValue().getInt(numberField);
            ((InputReceiver) reader())
                    .accept(input, views.get(input).replaceRow(element.getValue()));
        }
    }

    @SuppressWarnings("unchecked") // The base class implements one of its own methods so.
    private final class SplitInput extends AbstractInput<byte[], RowData> {
        SplitInput() {
            super(InputOperator.this, SPLITS);
        }

        @Override
        public void processElement(StreamRecord<byte[]> element) throws Exception {
            wantsSplit = false;
            reader().addSplits(
                            List.of(
                                    SimpleVersionedSerialization.readVersionAndDeSerialize(
                                            source.getSplitSerializer(), element.getValue())));
            while (!wantsSplit && !readerEnded) {
                poll();
            }
        }
    }

    private final class ReaderContext implements SourceReaderContext {
        private final Environment task;
        private final SourceReaderMetricGroup metricGroup =
                InternalSourceReaderMetricGroup.wrap(getMetricGroup());

        ReaderContext(Environment task) {
            this.task = task;
        }

        @Override
        public SourceReaderMetricGroup metricGroup() {
            return metricGroup;
        }

        @Override
        public Configuration getConfiguration() {
            return task.getTaskManagerInfo().getConfiguration();
        }

        @Override
        public String getLocalHostName() {
            return task.getTaskManagerInfo().getTaskManagerExternalAddress();
        }

        @Override
        public int getIndexOfSubtask() {
            return task.getTaskInfo().getIndexOfThisSubtask();
        }

        @Override
        public int currentParallelism() {
            return task.getTaskInfo().getNumberOfParallelSubtasks();
        }

        @Override
        public UserCodeClassLoader getUserCodeClassLoader() {
            return task.getUserCodeClassLoader();
        }

        @Override
        public void sendSplitRequest() {
            wantsSplit = true;
        }

        @Override
        public void sendSourceEventToCoordinator(SourceEvent event) {
            throw new UnsupportedOperationException(
                    "A reader with an input cannot reach its enumerator.");
        }
    }

    /** Batch mode has no use for times or watermarks. */
    private final class Results implements UntimedOutput<RowData> {
        private final StreamRecord<RowData> record = new StreamRecord<>(new GenericRowData(0));

        @Override
        public void collect(RowData row) {
            output.collect(record.replace(row));
        }
    }

    private static final class Factory<S extends SourceSplit>
            extends AbstractStreamOperatorFactory<RowData> {
        private static final long serialVersionUID = 1L;

        private final Source<RowData, S, ?> source;
        private final InputRows layout;
        private final boolean shuffled;

        Factory(Source<RowData, S, ?> source, InputRows layout, boolean shuffled) {
            this.shuffled = shuffled;
            this.source = source;
            this.layout = layout;
        }

        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // As Flink declares it.
        public <T extends StreamOperator<RowData>> T createStreamOperator(
                StreamOperatorParameters<RowData> parameters) {
            return (T) new InputOperator<>(parameters, source, layout, shuffled);
        }

        @Override
        @SuppressWarnings("rawtypes") // As Flink declares it.
        public Class<? extends StreamOperator> getStreamOperatorClass(ClassLoader loader) {
            return InputOperator.class;
        }
    }
}
