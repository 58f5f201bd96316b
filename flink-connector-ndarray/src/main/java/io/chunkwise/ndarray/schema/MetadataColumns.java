package io.chunkwise.ndarray.schema;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.model.Dataset;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The metadata keys: {@code file.path}, {@code dataset.name}, {@code attr.<name>} and {@code
 * attr.<variable>.<name>}.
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

    /** What a scan calls the column, apart from any physical one. */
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
