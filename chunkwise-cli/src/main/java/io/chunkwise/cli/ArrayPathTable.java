package io.chunkwise.cli;

import io.chunkwise.cli.describe.CollectionReport;
import io.chunkwise.cli.describe.DatasetReport;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.schema.TableInference;
import io.chunkwise.ndarray.table.NdArrayOptions;
import io.chunkwise.ndarray.table.NdArrayTableFactory;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** A dataset of the ndarray connector, or a collection of them. */
final class ArrayPathTable implements PathTable {

    private final Storage storage = new Storage();
    private final Location location;
    private final String group;
    private final Map<String, String> options;
    private final TableInference inference;

    ArrayPathTable(Path path, Map<String, String> options) throws IOException {
        Configuration parsed = Configuration.fromMap(options);
        this.options = options;
        this.location = new Location(path, parsed.get(NdArrayOptions.PATH_PATTERN));
        this.group = parsed.get(NdArrayOptions.GROUP);
        this.inference = new TableInference(storage, location, group);
    }

    @Override
    public String summary() throws IOException {
        Dataset dataset = inference.first();
        StringBuilder text = new StringBuilder();
        if (inference.isCollection()) {
            text.append(CollectionReport.of(storage, location, group))
                    .append("\nOne dataset of it:\n\n");
        }
        text.append(DatasetReport.of(storage, dataset));
        if (inference.grids().size() > 1) {
            text.append("\nOther tables, for -o dimensions=NAMES\n");
            inference.grids().stream()
                    .skip(1)
                    .filter(grid -> !grid.isEmpty())
                    .forEach(grid -> text.append("  ").append(String.join(",", grid)).append('\n'));
        }
        if (!dataset.groups().isEmpty()) {
            text.append("\nGroups, for -o group=NAME\n  ")
                    .append(String.join(", ", groupPaths()))
                    .append('\n');
        }
        return text.toString();
    }

    /** A level that holds only groups has no table, so the text says how to reach a group. */
    @Override
    public String declaration() throws IOException {
        Dataset dataset = inference.first();
        boolean holdsOnlyGroups =
                inference.grids().isEmpty()
                        && dataset.variables().isEmpty()
                        && !dataset.groups().isEmpty();
        if (!holdsOnlyGroups) {
            return PathTable.super.declaration();
        }
        return "There are no arrays at this level. To describe a group, add its path, as in -o group="
                + groupPaths().get(0);
    }

    /** The groups at this level, by their paths from the root, as the option takes them. */
    private List<String> groupPaths() throws IOException {
        String parent = group.replaceAll("^/+|/+$", "");
        return inference.first().groups().stream()
                .map(name -> parent.isEmpty() ? name : parent + "/" + name)
                .toList();
    }

    @Override
    public TableDefinition definition(Predicate<String> isNamed) throws IOException {
        RowType columns =
                inference.columns(
                        NdArrayOptions.dimensions(Configuration.fromMap(options)), isNamed);
        return new TableDefinition(
                columns,
                List.of(),
                TableDefinition.options(NdArrayTableFactory.IDENTIFIER, location.path(), options));
    }
}
