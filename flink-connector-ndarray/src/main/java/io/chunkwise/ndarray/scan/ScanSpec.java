package io.chunkwise.ndarray.scan;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.ndarray.filter.Condition;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a query wants, whatever dataset it is asked of.
 *
 * @param group the group inside a store; empty for the root
 * @param declared all of the table's physical columns, which fix the grid
 * @param dimensions the grid's dimensions, or empty for those that the columns have
 * @param projection the declared columns that rows hold
 * @param metadata the keys of the metadata columns that follow them
 * @param condition rows that fail it may be left out
 * @param limit the most rows that are needed
 */
@Internal
public record ScanSpec(
        String group,
        RowType declared,
        List<String> dimensions,
        List<String> projection,
        List<String> metadata,
        Condition condition,
        long limit)
        implements Serializable {

    /** Every row and column. */
    public static ScanSpec of(String group, RowType declared, List<String> dimensions) {
        return new ScanSpec(
                group,
                declared,
                List.copyOf(dimensions),
                List.copyOf(declared.getFieldNames()),
                List.of(),
                Condition.ALWAYS,
                PullReader.NO_LIMIT);
    }

    public ScanSpec withColumns(List<String> newProjection, List<String> newMetadata) {
        return new ScanSpec(
                group,
                declared,
                dimensions,
                List.copyOf(newProjection),
                List.copyOf(newMetadata),
                condition,
                limit);
    }

    public ScanSpec withCondition(Condition newCondition) {
        return new ScanSpec(group, declared, dimensions, projection, metadata, newCondition, limit);
    }

    public ScanSpec withLimit(long newLimit) {
        return new ScanSpec(group, declared, dimensions, projection, metadata, condition, newLimit);
    }

    public RowType producedType() {
        Stream<LogicalType> physical =
                projection.stream().map(name -> declared.getTypeAt(declared.getFieldIndex(name)));
        Stream<LogicalType> virtual =
                metadata.stream().map(key -> DataTypes.STRING().getLogicalType());
        String[] names =
                Stream.concat(projection.stream(), metadata.stream().map(key -> "$metadata$" + key))
                        .toArray(String[]::new);
        return RowType.of(
                false, Stream.concat(physical, virtual).toArray(LogicalType[]::new), names);
    }

    /** Opens a dataset and binds the declared columns to it. */
    public Grid bind(Storage storage, Path path) throws IOException {
        return Grid.bind(Datasets.open(storage, path, group), declared, dimensions);
    }
}
