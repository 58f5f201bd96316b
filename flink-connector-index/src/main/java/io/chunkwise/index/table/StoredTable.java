package io.chunkwise.index.table;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.index.btree.KeyType;
import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.HiddenIndexes;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.row.ArrowTypes;
import io.chunkwise.index.row.PrimaryKey;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.ipc.ScanOptions;
import org.lance.operation.Operation;
import org.lance.operation.UpdateConfig;
import org.lance.operation.UpdateMap;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How a dataset holds a catalog table's definition. The key and the lengths of vectors are in its
 * fields, and any other option is in its schema's metadata.
 */
final class StoredTable {

    private static final String OPTION_PREFIX = "chunkwise.option.";

    private StoredTable() {}

    /**
     * The definition of a version.
     *
     * @param fixed whether the table goes on reading this version, and not the latest
     */
    static CatalogTable describe(Snapshot snapshot, boolean fixed) throws IOException {
        RowType columns = ArrowTypes.rowTypeOf(snapshot.schema().getFields());
        // A key cannot hold a metadata column, and nothing updates an old version.
        List<String> key = fixed ? List.of() : PrimaryKey.of(snapshot.schema());

        var schema = org.apache.flink.table.api.Schema.newBuilder();
        for (RowType.RowField column : columns.getFields()) {
            boolean nullable = !key.contains(column.getName());
            DataType type = DataTypes.of(column.getType().copy(nullable));
            if (fixed) {
                // The column is not VIRTUAL, because SELECT * could leave such a column out.
                schema.columnByMetadata(
                        column.getName(),
                        type,
                        VersionColumns.keyFor(snapshot.version(), column.getName()));
            } else {
                schema.column(column.getName(), type);
            }
        }
        if (!key.isEmpty() && columns.getFieldNames().containsAll(key)) {
            schema.primaryKey(key);
        }
        Map<String, String> options = new HashMap<>();
        if (fixed) {
            options.put(LanceOptions.SCAN_VERSION.key(), Long.toString(snapshot.version()));
        }
        options.put(FactoryUtil.CONNECTOR.key(), LanceTableFactory.IDENTIFIER);
        options.put(SharedOptions.PATH.key(), snapshot.location().path());
        // Another writer may have dropped or renamed a column since.
        List<String> indexed =
                LanceOptions.indexColumns(Configuration.fromMap(options(snapshot))).stream()
                        .filter(columns.getFieldNames()::contains)
                        .toList();
        if (!indexed.isEmpty()) {
            options.put(LanceOptions.INDEX_COLUMNS.key(), String.join(",", indexed));
        }
        ArrowTypes.lengthsOf(snapshot.schema())
                .forEach(
                        (column, length) -> {
                            // Only a physical column takes a length.
                            if (!fixed && VectorLengths.isArrayOfNumbers(columns, column)) {
                                options.put(LanceOptions.length(column).key(), length.toString());
                            }
                        });
        // The snapshot keeps two versions apart in Flink's physical planner.
        return CatalogTable.newBuilder()
                .schema(schema.build())
                .options(options)
                .snapshot(fixed ? snapshot.version() : null)
                .build();
    }

    /** A declaration with the key and the indexed columns of the dataset that it names. */
    static DeclaredTable withStoredKeyAndIndexes(DeclaredTable table) throws IOException {
        try (Snapshot latest = table.location().latest()) {
            Configuration options = Configuration.fromMap(table.options().toMap());
            options.addAll(
                    Configuration.fromMap(describe(latest, /* fixed= */ false).getOptions()));
            List<String> key = PrimaryKey.of(latest.schema());
            return new DeclaredTable(
                    table.location(),
                    table.columns(),
                    options,
                    /* justCreated= */ false,
                    key.isEmpty() ? table.key() : key);
        }
    }

    /** The schema of a new dataset. */
    static Schema schemaOf(DeclaredTable table, Map<String, Integer> lengths) throws IOException {
        Schema schema =
                PrimaryKey.addTo(ArrowTypes.schemaOf(table.columns(), lengths), table.key());
        List<String> indexed = LanceOptions.indexColumns(table.options());
        checkIndexed(indexed, schema, table.location());
        return new Schema(
                schema.getFields(),
                indexed.isEmpty()
                        ? Map.of()
                        : Map.of(
                                OPTION_PREFIX + LanceOptions.INDEX_COLUMNS.key(),
                                String.join(",", indexed)));
    }

    /** Applies one ALTER TABLE, whose changes are all of one kind, in one commit. */
    static void alter(LanceLocation location, List<TableChange> changes) throws IOException {
        List<RowType.RowField> added = new ArrayList<>();
        // Lance removes a key whose value is null.
        Map<String, String> options = new HashMap<>();
        for (TableChange change : changes) {
            if (change instanceof TableChange.AddColumn add && canBeAdded(add)) {
                Column column = add.getColumn();
                added.add(
                        new RowType.RowField(
                                column.getName(), column.getDataType().getLogicalType()));
            } else if (change instanceof TableChange.SetOption set) {
                options.put(set.getKey(), set.getValue());
            } else if (change instanceof TableChange.ResetOption reset) {
                options.put(reset.getKey(), null);
            } else {
                throw new ValidationException(
                        "ALTER TABLE can change the options of "
                                + location
                                + ", and add nullable physical columns at its end, but nothing else.");
            }
        }
        Commits.publish(
                location,
                Map.of(),
                latest -> {
                    if (added.isEmpty()) {
                        return setOptions(latest, options);
                    }
                    addColumns(latest, new RowType(added));
                    // Lance has made the commit itself.
                    return null;
                });
    }

    private static boolean canBeAdded(TableChange.AddColumn add) {
        return add.getPosition() == null
                && add.getColumn().isPhysical()
                && add.getColumn().getDataType().getLogicalType().isNullable();
    }

    private static void addColumns(Snapshot latest, RowType columns) throws IOException {
        if (!latest.format().equals("2.2")
                && LogicalTypeChecks.hasNested(columns, StoredTable::isMap)) {
            throw new IOException(
                    "Cannot add a map to "
                            + latest.location()
                            + ": its file format, "
                            + latest.format()
                            + ", has no maps.");
        }
        Map<String, Integer> lengths =
                LanceOptions.lengths(columns, Configuration.fromMap(options(latest)));
        Schema fields = ArrowTypes.schemaOf(columns, lengths);
        HiddenIndexes.refuseRecent(latest);
        latest.run("add columns to", dataset -> dataset.addColumns(fields));
    }

    private static boolean isMap(LogicalType type) {
        return type.isAnyOf(LogicalTypeRoot.MAP, LogicalTypeRoot.MULTISET);
    }

    /**
     * ALTER TABLE ADD cannot give a vector's length, so the length is set as an option before its
     * column is added.
     */
    private static Operation setOptions(Snapshot latest, Map<String, String> options)
            throws IOException {
        Map<String, String> metadata = new HashMap<>();
        for (Map.Entry<String, String> option : options.entrySet()) {
            String name = option.getKey();
            String value = option.getValue();
            String column = name.replaceFirst("^fields\\.(.+)\\.length$", "$1");
            boolean isLengthOfFutureColumn =
                    !column.equals(name)
                            && latest.schema().getFields().stream()
                                    .noneMatch(field -> field.getName().equals(column))
                            && (value == null || value.matches("[1-9]\\d{0,8}"));
            if (!name.equals(LanceOptions.INDEX_COLUMNS.key()) && !isLengthOfFutureColumn) {
                throw new ValidationException(
                        String.format(
                                "Cannot change '%s' of %s. ALTER TABLE sets 'index.columns', and a positive 'fields.<name>.length' for a column that has yet to be added.",
                                name, latest.location()));
            }
            if (value != null) {
                checkIndexed(
                        LanceOptions.indexColumns(Configuration.fromMap(Map.of(name, value))),
                        latest.schema(),
                        latest.location());
            }
            metadata.put(OPTION_PREFIX + name, value);
        }
        return UpdateConfig.builder()
                .schemaMetadataUpdates(UpdateMap.builder().updates(metadata).build())
                .build();
    }

    private static void checkIndexed(List<String> columns, Schema schema, LanceLocation location)
            throws IOException {
        List<String> known = schema.getFields().stream().map(Field::getName).toList();
        for (String column : columns) {
            if (!known.contains(column)) {
                throw new IOException(
                        "'index.columns' names '"
                                + column
                                + "', which is no column of "
                                + location
                                + ".");
            }
            KeyType.require(schema.findField(column), location);
        }
    }

    private static Map<String, String> options(Snapshot snapshot) throws IOException {
        Map<String, String> options = new HashMap<>();
        // Unlike Dataset.getSchema, a scan can also show a table that has a dictionary.
        snapshot.scan(
                        new ScanOptions.Builder().limit(0),
                        reader -> reader.getVectorSchemaRoot().getSchema().getCustomMetadata())
                .forEach(
                        (name, value) -> {
                            if (name.startsWith(OPTION_PREFIX)) {
                                options.put(name.substring(OPTION_PREFIX.length()), value);
                            }
                        });
        return options;
    }
}
