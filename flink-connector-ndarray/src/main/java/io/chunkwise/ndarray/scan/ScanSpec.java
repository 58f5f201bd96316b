package io.chunkwise.ndarray.scan;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.filter.Condition;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.schema.MetadataColumns;
import io.chunkwise.ndarray.schema.TableBinding;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a query needs from a scan, independent of any one dataset.
 *
 * @param table how columns bind to a dataset
 * @param projection the declared columns that rows hold
 * @param metadata the keys of the metadata columns that follow them
 * @param condition the scan may leave out rows that fail this condition
 * @param limit the most rows that are needed
 * @param analysis if there is one, its rows are emitted in place of the columns
 */
@Internal
public record ScanSpec(
        TableBinding table,
        List<String> projection,
        List<String> metadata,
        Condition condition,
        long limit,
        @Nullable Analysis analysis)
        implements Serializable {

    /** Every row and column. */
    public static ScanSpec of(TableBinding table) {
        return new ScanSpec(
                table,
                List.copyOf(table.declared().getFieldNames()),
                List.of(),
                Condition.ALWAYS,
                PullReader.NO_LIMIT,
                null);
    }

    public ScanSpec withColumns(List<String> newProjection, List<String> newMetadata) {
        return new ScanSpec(
                table,
                List.copyOf(newProjection),
                List.copyOf(newMetadata),
                condition,
                limit,
                analysis);
    }

    public ScanSpec withCondition(Condition newCondition) {
        return new ScanSpec(table, projection, metadata, newCondition, limit, analysis);
    }

    public ScanSpec withLimit(long newLimit) {
        return new ScanSpec(table, projection, metadata, condition, newLimit, analysis);
    }

    public ScanSpec withAnalysis(@Nullable Analysis newAnalysis) {
        return new ScanSpec(table, projection, metadata, condition, limit, newAnalysis);
    }

    /** The names of the projected columns, and then of the metadata columns. */
    public List<String> readColumns() {
        return Stream.concat(
                        projection.stream(), metadata.stream().map(MetadataColumns::columnName))
                .toList();
    }

    public RowType producedType() {
        if (analysis != null) {
            return analysis.type();
        }
        RowType declared = table.declared();
        Stream<LogicalType> physical =
                projection.stream().map(name -> declared.getTypeAt(declared.getFieldIndex(name)));
        Stream<LogicalType> virtual =
                metadata.stream().map(key -> DataTypes.STRING().getLogicalType());
        String[] names = readColumns().toArray(String[]::new);
        return RowType.of(
                false, Stream.concat(physical, virtual).toArray(LogicalType[]::new), names);
    }

    /** The entries that the condition does not rule out by their paths alone. */
    public List<Entry> prune(Storage storage, List<Entry> entries) throws IOException {
        List<Entry> kept = new ArrayList<>();
        Box oneCell = new Box(List.of());
        for (Entry entry : entries) {
            if (new Selector(storage, table.bindPath(entry), oneCell)
                            .select(condition)
                            .narrow(oneCell)
                    != null) {
                kept.add(entry);
            }
        }
        return kept;
    }
}
