package io.chunkwise.bucket.parquet;

import io.chunkwise.bucket.key.ValueRange;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import org.apache.parquet.column.EncodingStats;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Declared columns bound to one file: what reading them costs, and what the footer says of them.
 */
@Internal
public final class FileColumns {

    private static final int MOST_BATCH_ROWS = 4096;
    private static final int BATCH_BYTES = 256 << 10;
    private static final int USUAL_PAGE = 1 << 20;

    /** What a decoded value, with its levels, takes beyond its bytes in the file. */
    private static final int VALUE_OVERHEAD = 24;

    /** About how many times larger a dictionary's decoded objects are than its page. */
    private static final int DICTIONARY_GROWTH = 3;

    final ParquetFile file;
    final RowType columns;
    final List<FieldShape> shapes;

    private final FieldShape.Binder binder;
    private final Set<ColumnPath> paths;

    /**
     * @param keys the columns by which rows are hashed or ordered
     */
    public FileColumns(ParquetFile file, RowType columns, Collection<String> keys)
            throws IOException {
        this.file = file;
        this.columns = columns;
        FieldShape.Binder fields = new FieldShape.Binder(file);
        this.binder = fields;
        try {
            shapes =
                    columns.getFields().stream()
                            .map(field -> fields.column(field, keys.contains(field.getName())))
                            .toList();
        } catch (RuntimeException e) {
            throw file.failure(e);
        }
        paths =
                shapes.stream()
                        .flatMap(shape -> shape.leaves().stream())
                        .map(leaf -> ColumnPath.get(leaf.column().getPath()))
                        .collect(Collectors.toSet());
    }

    /** The number of primitive columns that are read. */
    public int width() {
        return paths.size();
    }

    /** About how many bytes a {@link BatchReader} holds at most, without its read windows. */
    public long footprint(List<BlockMetaData> groups) {
        long most = 0;
        for (BlockMetaData group : groups) {
            long pages = chunks(group).mapToLong(FileColumns::pageBytes).sum();
            most = Math.max(most, pages + batchRows(List.of(group)) * rowBytes(group));
        }
        return most;
    }

    /** The bounds of any stored column, read or not, in one row group. */
    public ValueRange range(BlockMetaData group, RowType.RowField field) throws IOException {
        try {
            if (!(binder.column(field, /* key= */ false) instanceof FieldShape.Leaf leaf)) {
                return ValueRange.UNKNOWN;
            }
            Statistics<?> known = chunk(group, leaf).getStatistics();
            if (known == null) {
                return ValueRange.UNKNOWN;
            }
            long nulls = known.isNumNullsSet() ? known.getNumNulls() : -1;
            boolean ordered =
                    known.hasNonNullValue()
                            && known.type().getPrimitiveTypeName()
                                    != PrimitiveType.PrimitiveTypeName.INT96;
            Object min = ordered ? leaf.decoder().convert(known.genericGetMin()) : null;
            Object max = ordered ? leaf.decoder().convert(known.genericGetMax()) : null;
            boolean bounded = !isNaN(min) && !isNaN(max);
            return new ValueRange(
                    bounded ? min : null,
                    bounded ? max : null,
                    nulls != 0,
                    nulls != group.getRowCount());
        } catch (RuntimeException e) {
            throw file.failure(e);
        }
    }

    static ColumnChunkMetaData chunk(BlockMetaData group, FieldShape.Leaf leaf) {
        ColumnPath path = ColumnPath.get(leaf.column().getPath());
        return group.getColumns().stream()
                .filter(chunk -> chunk.getPath().equals(path))
                .findFirst()
                .orElseThrow(
                        () -> new IllegalArgumentException("a row group lacks the column " + path));
    }

    int batchRows(List<BlockMetaData> groups) {
        long widest = groups.stream().mapToLong(this::rowBytes).max().orElse(1);
        long longest = groups.stream().mapToLong(BlockMetaData::getRowCount).max().orElse(1);
        return (int)
                Math.max(1, Math.min(Math.min(MOST_BATCH_ROWS, longest), BATCH_BYTES / widest));
    }

    long rowBytes(BlockMetaData group) {
        long bytes =
                chunks(group)
                        .mapToLong(
                                chunk ->
                                        chunk.getTotalUncompressedSize()
                                                + VALUE_OVERHEAD * chunk.getValueCount())
                        .sum();
        return Math.max(1, bytes / Math.max(1, group.getRowCount()));
    }

    private Stream<ColumnChunkMetaData> chunks(BlockMetaData group) {
        return group.getColumns().stream().filter(chunk -> paths.contains(chunk.getPath()));
    }

    private static boolean isNaN(@Nullable Object bound) {
        return bound instanceof Number number && Double.isNaN(number.doubleValue());
    }

    /**
     * Estimates a column's memory: one page as stored, the same page decompressed, and the
     * dictionary.
     */
    private static long pageBytes(ColumnChunkMetaData chunk) {
        long size = chunk.getTotalUncompressedSize();
        EncodingStats counts = chunk.getEncodingStats();
        double storedDictionary = chunk.getFirstDataPageOffset() - chunk.getStartingPos();
        long dictionary =
                (long)
                        Math.min(
                                storedDictionary * size / Math.max(1, chunk.getTotalSize()),
                                Math.max(storedDictionary, USUAL_PAGE));
        long page =
                counts == null
                        ? Math.min(size, USUAL_PAGE)
                        : size
                                / Math.max(
                                        1,
                                        counts.getDataEncodings().stream()
                                                .mapToInt(counts::getNumDataPagesEncodedAs)
                                                .sum());
        int growth =
                chunk.getPrimitiveType().getPrimitiveTypeName().javaType.isPrimitive()
                        ? 1
                        : DICTIONARY_GROWTH;
        return 2 * page + growth * dictionary;
    }
}
