package io.chunkwise.ndarray.catalog;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.catalog.FolderCatalog;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.collection.Openers;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.schema.TableInference;
import io.chunkwise.ndarray.table.NdArrayOptions;
import io.chunkwise.ndarray.table.NdArrayTableFactory;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Shows each file, store and folder under a root as tables. It never changes them. */
final class NdArrayCatalog extends FolderCatalog {

    private final Path root;
    private final Storage storage = new Storage();

    NdArrayCatalog(String name, Path root) {
        super(name);
        this.root = root;
    }

    @Override
    public void open() {
        FileStatus status = get(() -> storage.status(root));
        if (status == null || !status.isDir()) {
            throw new CatalogException(root + ": no such folder");
        }
    }

    @Override
    protected List<String> listDatasets() throws IOException {
        List<FileStatus> entries =
                storage.list(root).stream()
                        .filter(entry -> !Location.passesOver(entry.getPath().getName()))
                        .toList();
        return Openers.map(entries, this::tablesOf).stream().flatMap(List::stream).toList();
    }

    private List<String> tablesOf(FileStatus entry) {
        TableName name = TableName.of(entry.getPath().getName());
        try {
            boolean stray =
                    !entry.isDir()
                            && Datasets.find(
                                            storage,
                                            Storage.child(root, name.path()),
                                            entry.getLen(),
                                            "")
                                    == null;
            return stray ? List.of() : tablesOf(name);
        } catch (FileNotFoundException e) {
            return List.of();
        } catch (IOException | ValidationException e) {
            // One damaged dataset must not hide the others. It is listed, and a query of it reports
            // the damage.
            return List.of(name.toString());
        }
    }

    private List<String> tablesOf(TableName name) throws IOException {
        TableInference inference = infer(name);
        List<String> tables = new ArrayList<>();
        for (List<String> grid : inference.grids()) {
            if (tables.isEmpty() || !grid.isEmpty()) {
                tables.add(
                        new TableName(
                                        name.path(),
                                        name.group(),
                                        tables.isEmpty() ? List.of() : grid)
                                .toString());
            }
        }
        for (String group : inference.first().groups()) {
            tables.addAll(tablesOf(name.below(group)));
        }
        return tables;
    }

    @Override
    protected boolean hasDataset(String table) throws IOException {
        return find(table) != null;
    }

    @Override
    protected CatalogTable describeDataset(String table) throws IOException {
        TableName name = find(table);
        if (name == null) {
            throw new FileNotFoundException("'" + table + "' has gone from " + root + ".");
        }
        Schema.Builder schema = Schema.newBuilder();
        TableInference inference = infer(name);
        RowType columns = inference.columns(name.dimensions(), part -> false);
        for (RowType.RowField column : columns.getFields()) {
            schema.column(column.getName(), DataTypes.of(column.getType()));
        }
        for (RowType.RowField column :
                inference.columns(name.dimensions(), part -> true).getFields()) {
            if (columns.getFieldIndex(column.getName()) < 0) {
                schema.columnByMetadata(column.getName(), DataTypes.of(column.getType()), true);
            }
        }
        for (String key : inference.attributeKeys(columns)) {
            schema.columnByMetadata(key, DataTypes.STRING(), true);
        }
        Map<String, String> options = new LinkedHashMap<>();
        options.put(FactoryUtil.CONNECTOR.key(), NdArrayTableFactory.IDENTIFIER);
        options.put(SharedOptions.PATH.key(), Storage.child(root, name.path()).toString());
        options.put(NdArrayOptions.GROUP.key(), name.group());
        options.put(NdArrayOptions.DIMENSIONS.key(), String.join(",", name.dimensions()));
        options.values().removeIf(String::isEmpty);
        return CatalogTable.newBuilder().schema(schema.build()).options(options).build();
    }

    @Override
    protected void dropDataset(String name) {
        throw neverChanged(name);
    }

    @Override
    protected void renameDataset(String name, String newName) {
        throw neverChanged(name);
    }

    @Override
    protected void alterDataset(String name, List<TableChange> changes) {
        throw neverChanged(name);
    }

    private CatalogException neverChanged(String name) {
        return new CatalogException(
                "'" + name + "' is a dataset under " + root + ", which the catalog never changes.");
    }

    /** The name's parts, or null if it names nothing under the root. */
    private @Nullable TableName find(String table) throws IOException {
        for (TableName name : List.of(TableName.of(table), TableName.parse(table))) {
            if (storage.status(Storage.child(root, name.path())) != null) {
                return name;
            }
        }
        return null;
    }

    private TableInference infer(TableName name) throws IOException {
        return new TableInference(
                storage, new Location(Storage.child(root, name.path()), ""), name.group());
    }
}
