package io.chunkwise.ndarray.schema;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.TimePart;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The metadata keys: {@code file.path}, {@code dataset.name}, {@code attr.<name>} and {@code
 * attr.<variable>.<name>}. A time part such as {@code time.month} is also a metadata key, but is
 * scanned as if it were a declared column.
 */
@Internal
public final class MetadataColumns {

    public static final String FILE_PATH = "file.path";
    public static final String DATASET_NAME = "dataset.name";
    private static final String ATTRIBUTE = "attr.";
    private static final ObjectMapper JSON = new JsonMapper();

    private MetadataColumns() {}

    public static boolean isAttribute(String key) {
        return key.startsWith(ATTRIBUTE);
    }

    /** Whether the key names a part of a time, such as {@code time.month}. */
    public static boolean isTimePart(String key) {
        return !isAttribute(key)
                && Stream.of(TimePart.values()).anyMatch(part -> key.endsWith(part.columnName("")));
    }

    /**
     * The metadata keys for the attributes of a dataset and of the named variables. Attributes that
     * only describe storage are left out.
     */
    static List<String> attributeKeys(Dataset dataset, List<String> variables) {
        Stream<String> ofVariables =
                dataset.variables().stream()
                        .filter(variable -> variables.contains(variable.name()))
                        .flatMap(
                                variable ->
                                        names(variable.attributes())
                                                .map(name -> variable.name() + "." + name));
        return Stream.concat(names(dataset.attributes()), ofVariables)
                .map(name -> ATTRIBUTE + name)
                .toList();
    }

    private static Stream<String> names(Attributes attributes) {
        return attributes.values().keySet().stream()
                .filter(name -> !name.equals("_ARRAY_DIMENSIONS"));
    }

    /**
     * The name of a metadata column within a scan. The prefix keeps it apart from physical columns.
     */
    public static String columnName(String key) {
        return "$metadata$" + key;
    }

    /** A STRING column. An absent attribute is NULL, and a list or a map is JSON. */
    public static Column bind(String key, Dataset dataset) {
        Object value =
                switch (key) {
                    case FILE_PATH -> Storage.display(dataset.path());
                    case DATASET_NAME -> dataset.name();
                    default -> attribute(key.substring(ATTRIBUTE.length()), dataset);
                };
        String text =
                value instanceof List || value instanceof Map
                        ? JSON.valueToTree(value).toString()
                        : Objects.toString(value, null);
        return new Column(
                columnName(key),
                DataTypes.STRING().getLogicalType(),
                new Origin.Constant(text, ValueKind.TEXT));
    }

    /** Names may hold dots themselves, so every variable is tried as the prefix. */
    private static @Nullable Object attribute(String name, Dataset dataset) {
        return dataset.variables().stream()
                .filter(variable -> name.startsWith(variable.name() + "."))
                .map(
                        variable ->
                                variable.attributes()
                                        .get(name.substring(variable.name().length() + 1)))
                .filter(Objects::nonNull)
                .findFirst()
                .orElseGet(() -> dataset.attributes().get(name));
    }
}
