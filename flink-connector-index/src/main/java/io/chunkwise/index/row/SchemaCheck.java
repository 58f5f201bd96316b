package io.chunkwise.index.row;

import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;

import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.Dataset;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Compares a table's declared columns with a dataset's, and names the column that differs. */
@Internal
public final class SchemaCheck {

    private SchemaCheck() {}

    /** A reader may declare any of the dataset's columns. */
    public static void forReading(Snapshot snapshot, RowType declared) throws IOException {
        for (RowType.RowField column : declared.getFields()) {
            Field field = snapshot.field(column.getName());
            if (!ArrowTypes.matches(column.getType(), field)) {
                LogicalType stored = ArrowTypes.typeOf(field);
                throw mismatch(
                        snapshot,
                        column.getName(),
                        "is "
                                + (stored == null
                                        ? field.getType() + ", which Flink has no type for,"
                                        : stored.asSummaryString())
                                + " but the table declares "
                                + column.getType().asSummaryString());
            }
        }
    }

    /**
     * A writer declares columns in any order, and may leave out nullable ones. Returns the schema
     * of its files.
     *
     * @param overwrite an overwrite must declare all columns, or it would quietly empty the missing
     *     ones
     */
    public static Schema forWriting(
            Snapshot snapshot, RowType declared, Map<String, Integer> lengths, boolean overwrite)
            throws IOException {
        forReading(snapshot, declared);
        Schema schema = snapshot.call("read the schema of", Dataset::getSchema);
        List<Field> written = new ArrayList<>();
        Map<String, Integer> storedLengths = ArrowTypes.lengthsOf(schema);
        for (Field field : schema.getFields()) {
            String name = field.getName();
            if (declared.getFieldIndex(name) < 0) {
                if (overwrite) {
                    throw mismatch(
                            snapshot,
                            name,
                            "is missing from the table, so an overwrite would empty it");
                }
                if (!field.isNullable()) {
                    throw mismatch(snapshot, name, "is NOT NULL, but is missing from the table");
                }
                continue;
            }
            written.add(field);
            if (!isWritable(field, snapshot.field(name))) {
                throw mismatch(
                        snapshot,
                        name,
                        "has a type or an encoding that can be read but not written");
            }
            Integer stored = storedLengths.get(name);
            if (lengths.containsKey(name) && !lengths.get(name).equals(stored)) {
                throw mismatch(
                        snapshot,
                        name,
                        (stored == null ? "has no fixed length" : "has length " + stored)
                                + " but the table declares "
                                + lengths.get(name));
            }
        }
        return new Schema(written, schema.getCustomMetadata());
    }

    /**
     * Refuses a data file that may lack values which the dataset has come to require since it was
     * written. Lance would commit the file, and every reader would then fail.
     */
    public static void forCommitting(Snapshot snapshot, Schema file) throws IOException {
        Schema schema = snapshot.call("read the schema of", Dataset::getSchema);
        for (Field column : schema.getFields()) {
            if (!isSatisfied(column, file.getFields())) {
                throw new IOException(
                        String.format(
                                "Cannot commit to %s: its column '%s' became NOT NULL while rows were written that may have no value for it. Make the column nullable, or drop it, and the job can go on.",
                                snapshot.location(), column.getName()));
            }
        }
    }

    private static boolean isSatisfied(Field required, List<Field> written) {
        for (Field field : written) {
            if (field.getName().equals(required.getName())) {
                return (required.isNullable() || !field.isNullable())
                        && required.getChildren().stream()
                                .allMatch(child -> isSatisfied(child, field.getChildren()));
            }
        }
        return required.isNullable();
    }

    /**
     * @param shown the field as a scan gives it
     */
    private static boolean isWritable(Field stored, Field shown) {
        if (ArrowTypes.isJson(stored)) {
            return ArrowTypes.typeOf(shown) instanceof VarCharType;
        }
        List<Field> children = stored.getChildren();
        return ColumnBuilders.supports(stored.getType())
                && !ArrowTypes.isStoredWhole(stored)
                && stored.getType().equals(shown.getType())
                && IntStream.range(0, children.size())
                        .allMatch(i -> isWritable(children.get(i), shown.getChildren().get(i)));
    }

    private static IOException mismatch(Snapshot snapshot, String column, String difference) {
        return new IOException(
                "The column '" + column + "' of " + snapshot.location() + " " + difference + ".");
    }
}
