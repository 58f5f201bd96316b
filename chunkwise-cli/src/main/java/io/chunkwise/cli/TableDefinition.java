package io.chunkwise.cli;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.io.Storage;

import org.apache.flink.core.fs.Path;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.utils.EncodingUtils;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * An inferred table.
 *
 * @param clauses the clauses that stand between the columns and WITH, such as PARTITIONED BY
 */
record TableDefinition(RowType columns, List<String> clauses, Map<String, String> options) {

    /** What the table at the command's path is called. */
    static final String DATA = "data";

    TableDefinition withoutUrlToken() {
        Map<String, String> shown = new LinkedHashMap<>(options);
        shown.computeIfPresent(
                SharedOptions.PATH.key(),
                (key, path) -> path.replaceFirst("(?s)^(https?://[^?]*)\\?.*", "$1"));
        return new TableDefinition(columns, clauses, shown);
    }

    /**
     * @param name the table's name, in backticks if it needs them
     */
    String createTable(String name) {
        return "CREATE TABLE "
                + name
                + " (\n"
                + columns.getFields().stream()
                        .map(
                                column ->
                                        "  "
                                                + EncodingUtils.escapeIdentifier(column.getName())
                                                + " "
                                                + column.getType().asSummaryString())
                        .collect(Collectors.joining(",\n"))
                + "\n) "
                + clauses.stream().map(clause -> clause + " ").collect(Collectors.joining())
                + "WITH (\n"
                + options.entrySet().stream()
                        .map(
                                option ->
                                        "  "
                                                + quote(option.getKey())
                                                + " = "
                                                + quote(option.getValue()))
                        .collect(Collectors.joining(",\n"))
                + "\n)";
    }

    /** The connector and the path, then the user's options. */
    static Map<String, String> options(String connector, Path path, Map<String, String> more) {
        Map<String, String> options = new LinkedHashMap<>();
        options.put(FactoryUtil.CONNECTOR.key(), connector);
        options.put(SharedOptions.PATH.key(), Storage.format(path));
        options.putAll(more);
        return options;
    }

    private static String quote(String text) {
        return "'" + EncodingUtils.escapeSingleQuotes(text) + "'";
    }
}
