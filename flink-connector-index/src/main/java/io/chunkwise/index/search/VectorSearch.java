package io.chunkwise.index.search;

import io.chunkwise.index.dataset.Batch;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.VersionChoice;
import io.chunkwise.index.row.RowReader;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.ipc.Query;
import org.lance.ipc.ScanOptions;

import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * What a vector search reads, and how. Lance searches the column's index if it has one for the
 * metric, and compares the query with each row that the index lacks.
 *
 * @param columns the columns of each result, which are followed by its distance
 * @param metric null for the index's metric, or for L2 if there is no index
 * @param probes how many of the index's partitions are searched at least
 * @param refineFactor this many times the wanted rows are taken from the index, and ranked by their
 *     exact distances
 */
@Internal
public record VectorSearch(
        LanceLocation location,
        VersionChoice version,
        RowType columns,
        String column,
        @Nullable Metric metric,
        int probes,
        int refineFactor,
        long cacheBytes,
        Duration refreshInterval)
        implements Serializable {

    private static final String DISTANCE = "_distance";

    public VectorSearch {
        checkArgument(probes > 0, "'search.probes' must be at least 1.");
        checkArgument(refineFactor > 0, "'search.refine-factor' must be at least 1.");
    }

    /** The length of a column's vectors. It refuses a column that Lance cannot search. */
    public static int lengthOf(Snapshot snapshot, String column) throws IOException {
        Field field = snapshot.field(column);
        if (field.getType() instanceof ArrowType.FixedSizeList list
                && field.getChildren().get(0).getType() instanceof ArrowType.FloatingPoint) {
            return list.getListSize();
        }
        throw new IOException(
                String.format(
                        "The column '%s' of %s is no vector: it must be an ARRAY of FLOAT or DOUBLE that was created with 'fields.%s.length'.",
                        column, snapshot.location(), column));
    }

    /** The nearest rows, from the nearest on. */
    List<RowData> nearest(Snapshot snapshot, float[] vector, int count) throws IOException {
        int length = lengthOf(snapshot, column);
        if (vector.length != length) {
            throw new IOException(
                    String.format(
                            "The column '%s' of %s has length %s, but a query has length %s.",
                            column, location, length, vector.length));
        }
        Query.Builder query =
                new Query.Builder()
                        .setColumn(column)
                        .setKey(vector)
                        .setK(count)
                        .setMinimumNprobes(probes)
                        .setRefineFactor(refineFactor);
        if (metric != null) {
            query.setDistanceType(metric.forLance());
        }
        List<String> read = new ArrayList<>(columns.getFieldNames());
        read.add(DISTANCE);
        List<Batch> batches =
                snapshot.scan(
                        new ScanOptions.Builder().columns(read).nearest(query.build()),
                        Batch::drain);
        try {
            List<RowData> rows = new ArrayList<>();
            for (Batch batch : batches) {
                RowReader reader = new RowReader(batch, columns, /* reuse= */ false, location);
                Float4Vector distances = (Float4Vector) batch.columns().get(read.size() - 1);
                for (int i = 0; i < batch.rows(); i++) {
                    // A NULL vector has no distance, and neither has a zero vector by its cosine.
                    if (!distances.isNull(i) && !Float.isNaN(distances.get(i))) {
                        rows.add(
                                new JoinedRowData(
                                        reader.read(i),
                                        GenericRowData.of((double) distances.get(i))));
                    }
                }
            }
            return rows;
        } finally {
            batches.forEach(Batch::close);
        }
    }
}
