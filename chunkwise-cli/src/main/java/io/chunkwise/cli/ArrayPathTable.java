package io.chunkwise.cli;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.ndarray.schema.SchemaInference;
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
import java.util.stream.Stream;

/** A dataset of the ndarray connector. */
final class ArrayPathTable implements PathTable {

    private final Dataset dataset;
    private final Map<String, String> options;

    ArrayPathTable(Path path, Map<String, String> options) throws IOException {
        this.dataset =
                Datasets.open(
                        new Storage(),
                        path,
                        Configuration.fromMap(options).get(NdArrayOptions.GROUP));
        this.options = options;
    }

    @Override
    public String summary() {
        StringBuilder text =
                new StringBuilder(dataset.path() + " (" + dataset.format() + ")\n\nDimensions\n");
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
        if (!dataset.groups().isEmpty()) {
            text.append("\nGroups, for -o group=NAME\n  ")
                    .append(String.join(", ", dataset.groups()))
                    .append('\n');
        }
        return text.toString();
    }

    @Override
    public TableDefinition definition(String query) {
        SchemaInference inference = new SchemaInference(dataset);
        RowType inferred =
                inference.columns(NdArrayOptions.dimensions(Configuration.fromMap(options)));
        Stream<RowType.RowField> named =
                inference.timeParts(inferred).getFields().stream()
                        .filter(
                                part ->
                                        query.contains(
                                                EncodingUtils.escapeIdentifier(part.getName())));
        RowType columns = new RowType(Stream.concat(inferred.getFields().stream(), named).toList());
        return new TableDefinition(
                columns,
                List.of(),
                TableDefinition.options(NdArrayTableFactory.IDENTIFIER, dataset.path(), options));
    }

    private static String signature(Variable variable) {
        return variable.name()
                + variable.dimensions().stream()
                        .map(Dimension::name)
                        .collect(Collectors.joining(", ", "(", ")"));
    }
}
