package io.chunkwise.index.search;

import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.row.SchemaCheck;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.SpecializedFunction;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.functions.VectorSearchFunction;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.LogicalType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Collection;
import java.util.List;

/**
 * Answers VECTOR_SEARCH, one query at a time, and checks for a newer version of the dataset at an
 * interval.
 */
@Internal
public final class LanceSearchFunction extends VectorSearchFunction implements SpecializedFunction {

    private static final long serialVersionUID = 1L;

    private final VectorSearch search;
    private final ArrayData.ElementGetter queryElements;

    private transient @Nullable Snapshot snapshot;
    private transient long openedNanos;

    public LanceSearchFunction(VectorSearch search) {
        this(search, new FloatType());
    }

    private LanceSearchFunction(VectorSearch search, LogicalType queryElement) {
        this.search = search;
        this.queryElements = ArrayData.createElementGetter(queryElement.copy(true));
    }

    /** Flink accepts an array of any numbers as the query, and passes it on without a cast. */
    @Override
    public UserDefinedFunction specialize(SpecializedContext context) {
        LogicalType query = context.getCallContext().getArgumentDataTypes().get(1).getLogicalType();
        return query instanceof ArrayType array
                ? new LanceSearchFunction(search, array.getElementType())
                : this;
    }

    @Override
    public Collection<RowData> vectorSearch(int topK, RowData query) throws IOException {
        if (query.isNullAt(0)) {
            return List.of();
        }
        float[] vector = toFloats(query.getArray(0));
        Snapshot current = snapshot;
        if (current != null
                && System.nanoTime() - openedNanos < search.refreshInterval().toNanos()) {
            try {
                return search.nearest(current, vector, topK);
            } catch (IOException e) {
                // A cleanup may have removed the version's files.
                close();
            }
        }
        return search.nearest(renew(), vector, topK);
    }

    @Override
    public void close() {
        if (snapshot != null) {
            snapshot.close();
            snapshot = null;
        }
    }

    /** An unchanged version stays open, and so keeps its cache of the index. */
    private Snapshot renew() throws IOException {
        openedNanos = System.nanoTime();
        Snapshot current = snapshot;
        if (current != null && !search.version().isLatest()) {
            return current;
        }
        try (Snapshot wanted = search.version().open(search.location())) {
            if (current != null
                    && current.version() == wanted.version()
                    && current.fragments().equals(wanted.fragments())) {
                return current;
            }
            SchemaCheck.forReading(wanted, search.columns());
            wanted.storedColumns()
                    .requireCompleteEverywhere(wanted.fields(search.columns().getFieldNames()));
            close();
            snapshot = search.location().at(wanted.version(), search.cacheBytes());
            return snapshot;
        }
    }

    private float[] toFloats(ArrayData array) throws IOException {
        float[] vector = new float[array.size()];
        for (int i = 0; i < vector.length; i++) {
            Object element = queryElements.getElementOrNull(array, i);
            Object value =
                    element instanceof DecimalData decimal ? decimal.toBigDecimal() : element;
            if (!(value instanceof Number number) || !Float.isFinite(number.floatValue())) {
                throw new IOException(
                        "Cannot search "
                                + search.location()
                                + ": a query holds "
                                + value
                                + ", which is no finite FLOAT.");
            }
            vector[i] = number.floatValue();
        }
        return vector;
    }
}
