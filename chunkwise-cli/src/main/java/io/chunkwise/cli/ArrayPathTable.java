package io.chunkwise.cli;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.ndarray.schema.TableInference;
import io.chunkwise.ndarray.table.NdArrayOptions;
import io.chunkwise.ndarray.table.NdArrayTableFactory;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.utils.EncodingUtils;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** A dataset of the ndarray connector, or a collection of them. */
final class ArrayPathTable implements PathTable {

    private final Path path;
    private final Map<String, String> options;
    private final TableInference inference;

    ArrayPathTable(Path path, Map<String, String> options) throws IOException {
        Configuration parsed = Configuration.fromMap(options);
        this.path = path;
        this.options = options;
        this.inference =
                new TableInference(
                        new Storage(),
                        new Location(path, parsed.get(NdArrayOptions.PATH_PATTERN)),
                        parsed.get(NdArrayOptions.GROUP));
    }

    @Override
    public String summary() {
        Dataset dataset = inference.first();
        StringBuilder text = new StringBuilder();
        if (inference.isCollection()) {
            text.append(path)
                    .append(": a collection of ")
                    .append(inference.entryCount())
                    .append(" files or stores. One dataset of it:\n\n");
        }
        text.append((dataset.path() + " " + dataset.name()).strip())
                .append(" (")
                .append(dataset.format())
                .append(")\n\nDimensions\n");
        dataset.dimensions().forEach(dimension -> text.append("  ").append(dimension).append('\n'));
        text.append("\nVariables\n");
        int width =
                dataset.variables().stream()
                        .mapToInt(variable -> signature(variable).length())
                        .max()
                        .orElse(1);
        for (Variable variable : dataset.variables()) {
            String storage =
                    variable.chunks()
                            .refusal()
                            .map(reason -> "cannot be read: " + reason)
                            .orElse("chunks " + Arrays.toString(variable.chunks().chunkShape()));
            String line =
                    String.format(
                            Locale.ROOT,
                            "  %-" + width + "s  %-8s %s  %s",
                            signature(variable),
                            variable.type(),
                            storage,
                            variable.attributes().text("units"));
            text.append(line.stripTrailing()).append('\n');
        }
        if (inference.grids().size() > 1) {
            text.append("\nOther tables, for -o dimensions=NAMES\n");
            inference.grids().stream()
                    .skip(1)
                    .filter(grid -> !grid.isEmpty())
                    .forEach(grid -> text.append("  ").append(String.join(",", grid)).append('\n'));
        }
        if (!dataset.groups().isEmpty()) {
            text.append("\nGroups, for -o group=NAME\n  ")
                    .append(String.join(", ", dataset.groups()))
                    .append('\n');
        }
        return text.toString();
    }

    @Override
    public TableDefinition definition(String query) throws IOException {
        RowType columns =
                inference.columns(
                        NdArrayOptions.dimensions(Configuration.fromMap(options)),
                        part -> query.contains(EncodingUtils.escapeIdentifier(part)));
        return new TableDefinition(
                columns,
                List.of(),
                TableDefinition.options(NdArrayTableFactory.IDENTIFIER, path, options));
    }

    private static String signature(Variable variable) {
        return variable.name()
                + variable.dimensions().stream()
                        .map(Dimension::name)
                        .collect(Collectors.joining(", ", "(", ")"));
    }
}
