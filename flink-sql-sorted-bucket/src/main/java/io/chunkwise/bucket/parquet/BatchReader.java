package io.chunkwise.bucket.parquet;

import io.chunkwise.expression.vector.Vector;
import io.chunkwise.expression.vector.VectorRow;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

import static org.apache.flink.util.Preconditions.checkArgument;

/** Decodes row groups into one set of columns, which each batch overwrites. */
@Internal
public final class BatchReader {

    private final FileColumns fileColumns;
    private final Iterator<BlockMetaData> groups;
    private final int windowBytes;
    private final int capacity;
    private final Vector[] columns;
    private final List<LeafReader> leaves = new ArrayList<>();
    private final List<FieldReader> fields = new ArrayList<>();

    private boolean readsAhead;
    private long rowsLeft;
    private long batchBytes;

    @FunctionalInterface
    private interface FieldReader {
        /** Fills the vector with the next values. */
        void read(Vector out) throws IOException;
    }

    /**
     * @param windowBytes how much of each column is fetched at a time
     */
    public BatchReader(FileColumns fileColumns, List<BlockMetaData> groups, int windowBytes) {
        this.fileColumns = fileColumns;
        this.groups = groups.iterator();
        this.windowBytes = windowBytes;
        this.capacity = fileColumns.batchRows(groups);
        this.columns =
                fileColumns.columns.getChildren().stream().map(Vector::new).toArray(Vector[]::new);
    }

    /** From now on, fetches each column's next window while the current one is decoded. */
    public void startReadingAhead() throws IOException {
        readsAhead = true;
        try {
            if (rowsLeft <= 0 && groups.hasNext()) {
                start(groups.next());
            }
        } catch (RuntimeException e) {
            throw fileColumns.file.failure(e);
        }
    }

    public Vector column(int position) {
        return columns[position];
    }

    /** A view of the current batch's rows. */
    public VectorRow rows() {
        return new VectorRow(columns);
    }

    /** About how much memory a decoded row of the current batch takes. */
    public long rowBytes() {
        return batchBytes / capacity;
    }

    public long heldBytes() {
        long bytes = batchBytes;
        for (LeafReader leaf : leaves) {
            bytes += leaf.heldBytes();
        }
        return bytes;
    }

    /** Decodes the next batch and returns its number of rows, which is 0 only at the end. */
    public int next() throws IOException {
        try {
            while (rowsLeft <= 0) {
                if (!groups.hasNext()) {
                    return 0;
                }
                start(groups.next());
            }
            int count = (int) Math.min(capacity, rowsLeft);
            for (int field = 0; field < fields.size(); field++) {
                fields.get(field).read(columns[field].reset(count));
                if (columns[field].flagged) {
                    RowType.RowField declared = fileColumns.columns.getFields().get(field);
                    checkArgument(
                            declared.getType().isNullable(),
                            "the column '%s' has a NULL, but is declared NOT NULL",
                            declared.getName());
                }
            }
            rowsLeft -= count;
            return count;
        } catch (IOException | RuntimeException e) {
            throw fileColumns.file.failure(e);
        }
    }

    private void start(BlockMetaData group) {
        rowsLeft = group.getRowCount();
        batchBytes = capacity * fileColumns.rowBytes(group);
        leaves.clear();
        fields.clear();
        for (FieldShape shape : fileColumns.shapes) {
            if (shape instanceof FieldShape.Leaf leaf) {
                fields.add(open(group, leaf)::read);
            } else if (shape instanceof FieldShape.MissingField) {
                fields.add(out -> Arrays.fill(out.writableFlags(), 0, out.size, Vector.NULL));
            } else {
                fields.add(new NestedReader(shape, leaf -> open(group, leaf))::read);
            }
        }
    }

    private LeafReader open(BlockMetaData group, FieldShape.Leaf leaf) {
        ColumnChunkMetaData chunk = FileColumns.chunk(group, leaf);
        LeafReader reader =
                new LeafReader(
                        new ChunkPages(fileColumns.file, chunk, windowBytes, readsAhead),
                        chunk.getValueCount(),
                        leaf.column(),
                        leaf.decoder(),
                        capacity);
        leaves.add(reader);
        return reader;
    }
}
