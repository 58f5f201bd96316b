package io.chunkwise.planner.input;

import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.streaming.api.operators.StreamFilter;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.runtime.partitioner.CustomPartitionerWrapper;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;

import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * The edges into an {@link InputOperator} that has an {@link InputPartitioning}.
 *
 * <p>Flink's batch scheduler decides only at run time which task reads which channels. So the
 * splits are shuffled too, like the other side of a join, and stay with their rows whatever the
 * scheduler decides.
 */
final class ShuffledEdges {

    private ShuffledEdges() {}

    /**
     * Keeps the rows of the shuffled inputs if {@code shuffled} is true, and else the rows of the
     * broadcast inputs.
     */
    static Transformation<RowData> select(
            Transformation<RowData> inputs,
            InputRows layout,
            InputPartitioning shuffle,
            boolean shuffled) {
        int numberField = layout.firstField(layout.inputs().size());
        return new OneInputTransformation<>(
                inputs,
                shuffled ? "Shuffled rows" : "Broadcast rows",
                new StreamFilter<RowData>(
                        row -> shuffle.includes(row.getInt(numberField)) == shuffled),
                inputs.getOutputType(),
                inputs.getParallelism(),
                false);
    }

    static Transformation<RowData> rows(
            Transformation<RowData> inputs, InputRows layout, InputPartitioning shuffle) {
        return byPart(
                select(inputs, layout, shuffle, /* shuffled= */ true),
                shuffle,
                new PartOfRow(layout, shuffle));
    }

    static <S extends SourceSplit> Transformation<byte[]> splits(
            Transformation<byte[]> splits,
            Source<RowData, S, ?> source,
            InputPartitioning shuffle) {
        return byPart(
                splits,
                shuffle,
                bytes ->
                        shuffle.partOf(
                                SimpleVersionedSerialization.readVersionAndDeSerialize(
                                        source.getSplitSerializer(), bytes)));
    }

    /** A task reads neighbouring channels, so the parts are spread over all of them. */
    private static <T> Transformation<T> byPart(
            Transformation<T> records, InputPartitioning shuffle, KeySelector<T, Integer> partOf) {
        Partitioner<Integer> channelOf =
                (part, channels) -> (int) ((long) part * channels / shuffle.parts());
        return new PartitionTransformation<>(
                records, new CustomPartitionerWrapper<>(channelOf, partOf));
    }

    private static final class PartOfRow implements KeySelector<RowData, Integer> {

        private static final long serialVersionUID = 1L;

        private final InputRows layout;
        private final InputPartitioning shuffle;
        private transient @Nullable List<ProjectedRowData> views;

        PartOfRow(InputRows layout, InputPartitioning shuffle) {
            this.layout = layout;
            this.shuffle = shuffle;
        }

        @Override
        public Integer getKey(RowData row) {
            if (views == null) {
                views = layout.views();
            }
            int input = row.getInt(row.getArity() - 1);
            return shuffle.partOf(input, views.get(input).replaceRow(row));
        }
    }
}
