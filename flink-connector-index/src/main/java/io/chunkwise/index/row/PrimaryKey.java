package io.chunkwise.index.row;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A table's key, as Lance records it: in the metadata of the key's fields. */
@Internal
public final class PrimaryKey {

    private static final String IS_PART = "lance-schema:unenforced-primary-key";
    private static final String POSITION = IS_PART + ":position";

    private PrimaryKey() {}

    /** The key's columns in order, or none. Columns without a recorded position come last. */
    public static List<String> of(Schema schema) {
        return schema.getFields().stream()
                .filter(PrimaryKey::isPart)
                .sorted(Comparator.comparingLong(PrimaryKey::position))
                .map(Field::getName)
                .toList();
    }

    /**
     * Marks the key's columns in a new table's schema, and makes them NOT NULL, as Lance requires.
     */
    public static Schema addTo(Schema schema, List<String> key) {
        return new Schema(
                schema.getFields().stream()
                        .map(
                                field ->
                                        key.contains(field.getName())
                                                ? asPart(field, key.indexOf(field.getName()) + 1)
                                                : field)
                        .toList(),
                schema.getCustomMetadata());
    }

    private static Field asPart(Field field, int position) {
        Map<String, String> metadata = new HashMap<>(field.getMetadata());
        metadata.put(IS_PART, "true");
        metadata.put(POSITION, Integer.toString(position));
        return new Field(
                field.getName(),
                new FieldType(false, field.getType(), null, metadata),
                field.getChildren());
    }

    private static boolean isPart(Field field) {
        String flag = field.getMetadata().getOrDefault(IS_PART, "");
        return position(field) != Long.MAX_VALUE
                || flag.toLowerCase(Locale.ROOT).matches("true|1|yes");
    }

    private static long position(Field field) {
        String position = field.getMetadata().getOrDefault(POSITION, "");
        return position.matches("[1-9]\\d{0,8}") ? Long.parseLong(position) : Long.MAX_VALUE;
    }
}
