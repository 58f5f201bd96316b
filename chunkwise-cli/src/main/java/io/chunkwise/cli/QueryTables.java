package io.chunkwise.cli;

import org.apache.flink.table.utils.EncodingUtils;

import picocli.CommandLine;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

import static org.apache.flink.util.Preconditions.checkArgument;

/** The tables of {@code chunkwise query}: its path as {@code data}, and each {@code --table}. */
final class QueryTables {

    @CommandLine.Mixin PathArgument data;

    @CommandLine.Option(
            names = "--table",
            paramLabel = "NAME=PATH",
            description =
                    "Adds a table: arrays, Lance, buckets or CSV. Its options are -o NAME:KEY=VALUE.")
    List<String> extraTables = new ArrayList<>();

    /**
     * @param declarations a CREATE TABLE for each table
     * @param script the user's SQL, with the names of columns in backticks
     */
    record Query(List<String> declarations, String script) {}

    Query bind(String sql) throws IOException {
        Map<String, String> paths = new LinkedHashMap<>(Map.of(TableDefinition.DATA, data.path));
        for (String table : extraTables) {
            String[] parts = table.split("=", 2);
            checkArgument(parts.length == 2 && !parts[0].isEmpty(), "--table takes NAME=PATH.");
            checkArgument(
                    paths.put(parts[0], parts[1]) == null,
                    "There are two tables named %s.",
                    parts[0]);
        }
        Map<String, Map<String, String>> options = optionsByTable(paths.keySet());
        List<String> declarations = new ArrayList<>();
        Set<String> names = new HashSet<>(paths.keySet());
        for (Map.Entry<String, String> table : paths.entrySet()) {
            TableDefinition definition =
                    PathArgument.open(
                                    table.getValue(),
                                    options.getOrDefault(table.getKey(), Map.of()))
                            .definition(column -> isNamed(column, sql));
            declarations.add(
                    definition.createTable(EncodingUtils.escapeIdentifier(table.getKey())));
            names.addAll(definition.columns().getFieldNames());
        }
        return new Query(declarations, ReservedFunctions.quote(BareNames.quote(sql, names)));
    }

    private Map<String, Map<String, String>> optionsByTable(Set<String> tables) {
        Map<String, Map<String, String>> options = new LinkedHashMap<>();
        data.options.forEach(
                (key, value) -> {
                    int colon = key.indexOf(':');
                    String table = colon < 0 ? TableDefinition.DATA : key.substring(0, colon);
                    checkArgument(tables.contains(table), "The option '%s' names no table.", key);
                    options.computeIfAbsent(table, absent -> new LinkedHashMap<>())
                            .put(key.substring(colon + 1), value);
                });
        return options;
    }

    private static boolean isNamed(String column, String sql) {
        return Pattern.compile("(?<!\\w)" + Pattern.quote(column) + "(?!\\w)").matcher(sql).find();
    }
}
