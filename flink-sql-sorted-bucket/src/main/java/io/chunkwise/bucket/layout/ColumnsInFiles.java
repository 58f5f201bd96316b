package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.parquet.ParquetFile;
import io.chunkwise.bucket.parquet.ParquetSchemas;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeMerging;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * The columns that a table's files hold together. Files may differ, because Spark can add columns
 * to a table that already has files.
 */
@Internal
public final class ColumnsInFiles {

    private static final List<List<LogicalTypeRoot>> WIDENINGS =
            List.of(
                    List.of(
                            LogicalTypeRoot.TINYINT,
                            LogicalTypeRoot.SMALLINT,
                            LogicalTypeRoot.INTEGER,
                            LogicalTypeRoot.BIGINT),
                    List.of(LogicalTypeRoot.FLOAT, LogicalTypeRoot.DOUBLE),
                    List.of(LogicalTypeRoot.VARCHAR, LogicalTypeRoot.VARBINARY),
                    List.of(
                            LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
                            LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE));

    private ColumnsInFiles() {}

    /** Each wanted column, in a type that holds its values in all the files. */
    public static RowType of(TableFolder folder, List<BucketFile> files, Predicate<String> wanted)
            throws IOException {
        RowType all = new RowType(List.of());
        Set<String> seen = new HashSet<>();
        for (BucketFile file : files) {
            if (seen.add(file.hasUniqueJob() ? file.job() : file.name())) {
                try (ParquetFile parquet = folder.open(file, new LongAdder())) {
                    all = (RowType) union("", all, parquet.inferColumns(wanted));
                } catch (IllegalArgumentException e) {
                    throw new IOException(folder.path(file.name()) + ": " + e.getMessage(), e);
                }
            }
        }
        return all;
    }

    /**
     * Refuses to write a column in another type than the files have, which Spark could not read.
     */
    public static void requireSameTypes(BucketTable table, List<BucketFile> files)
            throws IOException {
        RowType declared = table.select(table.storedColumns());
        RowType stored =
                of(new TableFolder(table.path()), files, name -> find(declared, name) >= 0);
        compare(table, "", stored, ParquetSchemas.asStored(declared), /* replacing= */ false);
    }

    /** Refuses to replace files that have a column which the declaration lacks. */
    public static void requireAllDeclared(BucketTable table, List<BucketFile> replaced)
            throws IOException {
        RowType stored = of(new TableFolder(table.path()), replaced, name -> true);
        compare(table, "", stored, table.columns(), /* replacing= */ true);
    }

    private static void compare(
            BucketTable table,
            String name,
            LogicalType stored,
            LogicalType written,
            boolean replacing)
            throws IOException {
        if (stored instanceof RowType row && written instanceof RowType declared) {
            for (RowType.RowField field : row.getFields()) {
                int at = find(declared, field.getName());
                String member = member(name, field.getName());
                if (at >= 0) {
                    compare(table, member, field.getType(), declared.getTypeAt(at), replacing);
                } else if (replacing) {
                    throw new IOException(
                            table.path()
                                    + ": the overwrite would destroy the column '"
                                    + member
                                    + "' "
                                    + field.getType()
                                    + ", which the files have and the table does not declare. Declare it.");
                }
            }
        } else if (stored.is(written.getTypeRoot()) && !stored.getChildren().isEmpty()) {
            for (int at = 0; at < stored.getChildren().size(); at++) {
                compare(
                        table,
                        name,
                        stored.getChildren().get(at),
                        written.getChildren().get(at),
                        replacing);
            }
        } else if (!replacing && !areStoredAlike(stored, written)) {
            throw new IOException(
                    table.path()
                            + ": the column '"
                            + name
                            + "' is "
                            + stored
                            + " in the files, so it cannot be written as "
                            + written);
        }
    }

    /** Spark reads any timestamp as any other, and strings as bytes. */
    private static boolean areStoredAlike(LogicalType one, LogicalType other) {
        return one.equals(other)
                || WIDENINGS.subList(2, WIDENINGS.size()).stream()
                        .anyMatch(
                                kind ->
                                        kind.containsAll(
                                                List.of(one.getTypeRoot(), other.getTypeRoot())));
    }

    private static LogicalType union(String name, LogicalType one, LogicalType other) {
        if (one instanceof RowType row && other instanceof RowType more) {
            List<RowType.RowField> fields = new ArrayList<>(row.getFields());
            for (RowType.RowField field : more.getFields()) {
                int at = find(row, field.getName());
                if (at < 0) {
                    fields.add(field);
                } else {
                    String known = fields.get(at).getName();
                    fields.set(
                            at,
                            new RowType.RowField(
                                    known,
                                    union(
                                            member(name, known),
                                            row.getTypeAt(at),
                                            field.getType())));
                }
            }
            return new RowType(fields);
        }
        if (one instanceof ArrayType list && other instanceof ArrayType more) {
            return new ArrayType(union(name, list.getElementType(), more.getElementType()));
        }
        if (one instanceof MapType map && other instanceof MapType more) {
            return new MapType(
                    union(name, map.getKeyType(), more.getKeyType()),
                    union(name, map.getValueType(), more.getValueType()));
        }
        if (one.is(other.getTypeRoot())) {
            return LogicalTypeMerging.findCommonType(List.of(one, other)).orElse(one);
        }
        for (List<LogicalTypeRoot> kind : WIDENINGS) {
            if (kind.containsAll(List.of(one.getTypeRoot(), other.getTypeRoot()))) {
                return kind.indexOf(one.getTypeRoot()) > kind.indexOf(other.getTypeRoot())
                        ? one
                        : other;
            }
        }
        throw new IllegalArgumentException(
                "the column '" + name + "' is " + other + " here, but " + one + " in other files");
    }

    /** As in Spark, the case of a name does not matter. */
    private static int find(RowType row, String name) {
        int exact = row.getFieldIndex(name);
        return exact >= 0
                ? exact
                : IntStream.range(0, row.getFieldCount())
                        .filter(at -> row.getFieldNames().get(at).equalsIgnoreCase(name))
                        .findFirst()
                        .orElse(-1);
    }

    private static String member(String parent, String name) {
        return parent.isEmpty() ? name : parent + "." + name;
    }
}
