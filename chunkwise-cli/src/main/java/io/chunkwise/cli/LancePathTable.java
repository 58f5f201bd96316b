package io.chunkwise.cli;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.row.ArrowTypes;
import io.chunkwise.index.table.LanceOptions;
import io.chunkwise.index.table.LanceTableFactory;

import org.apache.flink.table.factories.FactoryUtil;

import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.index.Index;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** A Lance dataset. */
final class LancePathTable implements PathTable {

    private final LanceLocation location;
    private final Map<String, String> options;

    private LancePathTable(LanceLocation location, Map<String, String> options) {
        this.location = location;
        this.options = options;
    }

    /**
     * The dataset at a path, or null if the path is something else. Lance's library takes a second
     * to load and has its own object stores, so it is used only for paths that look like Lance
     * datasets.
     */
    static @Nullable PathTable find(String path, Map<String, String> options) throws IOException {
        LanceLocation location = new LanceLocation(path, LanceOptions.storage(options));
        boolean likely =
                location.path().endsWith(".lance")
                        || !location.storage().isEmpty()
                        || Files.isDirectory(Path.of(path.replaceFirst("^file:", ""), "_versions"));
        return likely ? new LancePathTable(location, options) : null;
    }

    @Override
    public String summary() throws IOException {
        try (Snapshot snapshot = location.latest()) {
            StringBuilder text =
                    new StringBuilder(
                            String.format(
                                    Locale.ROOT,
                                    "%s (Lance)\n\nVersion %d: %,d rows in %,d fragments\n\nColumns\n",
                                    location,
                                    snapshot.version(),
                                    snapshot.rowCount(),
                                    snapshot.fragments().size()));
            for (Field field : snapshot.schema().getFields()) {
                text.append("  ")
                        .append(field)
                        .append(ArrowTypes.typeOf(field) == null ? "  cannot be read\n" : "\n");
            }
            Map<String, List<Index>> indexes =
                    snapshot.call("read the indexes of", Dataset::getIndexes).stream()
                            .collect(
                                    Collectors.groupingBy(
                                            Index::name, TreeMap::new, Collectors.toList()));
            text.append(indexes.isEmpty() ? "" : "\nIndexes\n");
            indexes.forEach(
                    (name, segments) ->
                            text.append(
                                    String.format(
                                            Locale.ROOT,
                                            "  %s: %s, %d segments\n",
                                            name,
                                            segments.get(0).indexType(),
                                            segments.size())));
            return text.toString();
        }
    }

    @Override
    public TableDefinition definition(Predicate<String> isNamed) throws IOException {
        return tableDefinition(false);
    }

    @Override
    public String declaration() throws IOException {
        return tableDefinition(true).createTable(TableDefinition.DATA) + ";";
    }

    private TableDefinition tableDefinition(boolean maskSecrets) throws IOException {
        Map<String, String> all = new LinkedHashMap<>();
        all.put(FactoryUtil.CONNECTOR.key(), LanceTableFactory.IDENTIFIER);
        all.put(SharedOptions.PATH.key(), location.path());
        try (Snapshot snapshot = location.latest()) {
            ArrowTypes.lengthsOf(snapshot.schema())
                    .forEach(
                            (column, length) ->
                                    all.put(LanceOptions.length(column).key(), length.toString()));
            options.forEach(
                    (key, value) ->
                            all.put(
                                    key,
                                    maskSecrets && key.startsWith(LanceOptions.STORAGE_PREFIX)
                                            ? location.redact(value)
                                            : value));
            return new TableDefinition(
                    ArrowTypes.rowTypeOf(snapshot.schema().getFields()), List.of(), all);
        }
    }
}
