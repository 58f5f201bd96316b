package io.chunkwise.bucket;

import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.core.io.Storage;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The declaration of a table: its folder, columns and bucketing.
 *
 * <pre>{@code
 * BucketTable orders =
 *         BucketTable.builder()
 *                 .setPath("/warehouse/orders")
 *                 .addColumn("k", DataTypes.BIGINT())
 *                 .addColumn("amount", DataTypes.BIGINT())
 *                 .setBuckets(16, "k")
 *                 .build();
 * }</pre>
 *
 * @param columns all columns, including the partition columns
 * @param sortColumns the order of each file; empty if the files are not sorted
 */
@PublicEvolving
public record BucketTable(
        Path path,
        RowType columns,
        int buckets,
        List<String> bucketColumns,
        List<String> sortColumns,
        List<String> partitionColumns)
        implements Serializable {

    /** The most buckets that Spark allows by default. */
    public static final int MAX_BUCKETS = 100_000;

    public BucketTable {
        bucketColumns = List.copyOf(bucketColumns);
        sortColumns = List.copyOf(sortColumns);
        partitionColumns = List.copyOf(partitionColumns);
        if (buckets < 1 || buckets > MAX_BUCKETS || bucketColumns.isEmpty()) {
            throw new ValidationException(
                    path + ": a table needs a bucket key, and 1 to " + MAX_BUCKETS + " buckets.");
        }
        check(path, columns, "bucket", bucketColumns, partitionColumns);
        check(path, columns, "sort", sortColumns, partitionColumns);
        check(path, columns, "partition", partitionColumns, List.of());
    }

    public static Builder builder() {
        return new Builder();
    }

    public LogicalType typeOf(String column) {
        return columns.getTypeAt(columns.getFieldIndex(column));
    }

    /** The row type of the named columns, in the given order. */
    public RowType select(List<String> names) {
        return new RowType(
                false,
                names.stream().map(name -> new RowType.RowField(name, typeOf(name))).toList());
    }

    /** The columns that the files hold. */
    public List<String> storedColumns() {
        return columns.getFieldNames().stream()
                .filter(name -> !partitionColumns.contains(name))
                .toList();
    }

    /** Whether every file is in this order. */
    public boolean isSortedBy(List<String> order) {
        return Collections.indexOfSubList(sortColumns, order) == 0;
    }

    /**
     * The bucket columns, in the files' sort order if that order starts with them, and otherwise as
     * declared.
     */
    public List<String> keyOrder() {
        List<String> leading = sortColumns.stream().limit(bucketColumns.size()).toList();
        return leading.containsAll(bucketColumns) ? leading : bucketColumns;
    }

    /** Whether equal keys of the two tables have the same hash. */
    public boolean hasKeyLike(BucketTable other) {
        return bucketColumns.size() == other.bucketColumns.size()
                && IntStream.range(0, bucketColumns.size())
                        .allMatch(
                                at ->
                                        SortKey.areAlike(
                                                typeOf(bucketColumns.get(at)),
                                                other.typeOf(other.bucketColumns.get(at))));
    }

    /** The bucket columns, permuted as the other table's are in its {@link #keyOrder}. */
    public List<String> keyOrderLike(BucketTable other) {
        return other.keyOrder().stream()
                .map(column -> bucketColumns.get(other.bucketColumns.indexOf(column)))
                .toList();
    }

    private static void check(
            Path path, RowType columns, String role, List<String> names, List<String> partitions) {
        for (String name : names) {
            int index = columns.getFieldIndex(name);
            String problem;
            if (index < 0) {
                problem = "is not a physical column of the table";
            } else if (Collections.frequency(names, name) > 1) {
                problem = "is named twice";
            } else if (partitions.contains(name)) {
                problem = "is also a partition column";
            } else if (!SortKey.supports(columns.getTypeAt(index))) {
                problem = "cannot be of type " + columns.getTypeAt(index);
            } else {
                continue;
            }
            throw new ValidationException(
                    path + ": the " + role + " column '" + name + "' " + problem + ".");
        }
    }

    /** Builds a declaration. The path, the columns and the buckets must be set. */
    @PublicEvolving
    public static final class Builder {
        private final List<RowType.RowField> columns = new ArrayList<>();
        private String path = "";
        private int buckets;
        private List<String> bucketColumns = List.of();
        private @Nullable List<String> sortColumns;
        private List<String> partitionColumns = List.of();

        private Builder() {}

        /** The table's folder, on any Flink file system. */
        public Builder setPath(String path) {
            this.path = path;
            return this;
        }

        public Builder addColumn(String name, DataType type) {
            columns.add(new RowType.RowField(name, type.getLogicalType()));
            return this;
        }

        public Builder setBuckets(int buckets, String... key) {
            this.buckets = buckets;
            this.bucketColumns = List.of(key);
            return this;
        }

        /** The default is the bucket key. With no column, readers sort each bucket themselves. */
        public Builder setSortColumns(String... columns) {
            this.sortColumns = List.of(columns);
            return this;
        }

        public Builder setPartitionColumns(String... columns) {
            this.partitionColumns = List.of(columns);
            return this;
        }

        public BucketTable build() {
            return new BucketTable(
                    Storage.parse(path),
                    new RowType(false, columns),
                    buckets,
                    bucketColumns,
                    sortColumns == null ? bucketColumns : sortColumns,
                    partitionColumns);
        }
    }
}
