package io.chunkwise.index.row;

import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.Dataset;

import java.io.IOException;
import java.util.Map;

/** Holds a table's declared columns against a dataset's, and names the one that differs. */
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

    /** A writer declares all the columns, in any order. Returns the schema of its files. */
    public static Schema forWriting(
            Snapshot snapshot, RowType declared, Map<String, Integer> lengths) throws IOException {
        forReading(snapshot, declared);
        Schema schema = snapshot.call("read the schema of", Dataset::getSchema);
        Map<String, Integer> storedLengths = ArrowTypes.lengthsOf(schema);
        for (Field field : schema.getFields()) {
            String name = field.getName();
            if (declared.getFieldIndex(name) < 0) {
                throw mismatch(snapshot, name, "is missing from the table");
            }
            if (!isWritable(field) || !field.getType().equals(snapshot.field(name).getType())) {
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
        return schema;
    }

    private static boolean isWritable(Field field) {
        return ColumnBuilders.supports(field.getType())
                && field.getMetadata().keySet().stream()
                        .noneMatch(key -> key.endsWith("packed") || key.endsWith("blob"))
                && field.getChildren().stream().allMatch(SchemaCheck::isWritable);
    }

    private static IOException mismatch(Snapshot snapshot, String column, String difference) {
        return new IOException(
                "The column '" + column + "' of " + snapshot.location() + " " + difference + ".");
    }
}
