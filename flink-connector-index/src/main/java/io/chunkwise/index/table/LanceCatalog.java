package io.chunkwise.index.table;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.catalog.FolderCatalog;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.WritableConfig;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.ProcedureNotExistException;
import org.apache.flink.table.catalog.exceptions.TableAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.table.types.logical.RowType;

import org.lance.Dataset;
import org.lance.Version;

import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

import static java.util.Objects.requireNonNull;

/** The Lance datasets in one folder. Each holds its own definition: see {@link StoredTable}. */
final class LanceCatalog extends FolderCatalog {

    private final Supplier<LanceLocation> root;
    private final Set<String> createdPaths = ConcurrentHashMap.newKeySet();

    LanceCatalog(String name, Supplier<LanceLocation> root) {
        super(name);
        this.root = root;
    }

    /**
     * By default, Flink drops a table before it runs the query that replaces it, and keeps a new
     * table whose query has failed. This turns that off in a session that has made no choice.
     */
    static void preferAtomicCreation(ReadableConfig session) {
        if (session instanceof WritableConfig writable
                && session.getOptional(TableConfigOptions.TABLE_RTAS_CTAS_ATOMICITY_ENABLED)
                        .isEmpty()) {
            writable.set(TableConfigOptions.TABLE_RTAS_CTAS_ATOMICITY_ENABLED, true);
        }
    }

    CatalogFolder folder() {
        return new CatalogFolder(root.get());
    }

    boolean hasCreated(LanceLocation table) {
        return createdPaths.contains(table.path());
    }

    @Override
    public void open() {
        requireNonNull(root.get());
    }

    @Override
    public Optional<Factory> getFactory() {
        return Optional.of(new LanceTableFactory(this));
    }

    @Override
    protected List<String> listDatasets() throws IOException {
        return folder().list();
    }

    @Override
    protected boolean hasDataset(String name) throws IOException {
        return folder().has(name);
    }

    @Override
    protected CatalogTable describeDataset(String name) throws IOException {
        try (Snapshot latest = folder().locate(name).latest()) {
            return StoredTable.describe(latest, /* fixed= */ false);
        }
    }

    /** FOR SYSTEM_TIME AS OF: the version that was the latest at that time. */
    @Override
    public CatalogBaseTable getTable(ObjectPath table, long epochMillis)
            throws TableNotExistException {
        if (!isDataset(table)) {
            return getTable(table);
        }
        LanceLocation location = folder().locate(table.getObjectName());
        return get(
                () -> {
                    long version = versionAt(location, epochMillis);
                    try (Snapshot snapshot = location.at(version)) {
                        return StoredTable.describe(snapshot, /* fixed= */ true);
                    }
                });
    }

    @Override
    public void createTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfExists)
            throws TableAlreadyExistException, DatabaseNotExistException {
        if (table instanceof CatalogView
                || !databaseExists(path.getDatabaseName())
                || tableExists(path)) {
            super.createTable(path, table, ignoreIfExists);
            return;
        }
        DeclaredTable declared = declareNew(path, table);
        Map<String, Integer> lengths = LanceOptions.lengths(declared.columns(), declared.options());
        get(() -> declared.location().findOrCreate(StoredTable.schemaOf(declared, lengths)))
                .close();
        createdPaths.add(declared.location().path());
    }

    /** Checks that a dataset can hold all of a new table's definition. */
    DeclaredTable declareNew(ObjectPath path, CatalogBaseTable table) {
        if (!databaseExists(path.getDatabaseName())) {
            throw onlyOneDatabase();
        }
        if (!(table instanceof ResolvedCatalogTable resolved) || !isPlain(resolved)) {
            throw refusal(
                    "stores only tables of physical columns, with no watermark or partitions");
        }
        ResolvedSchema schema = resolved.getResolvedSchema();
        RowType columns = (RowType) schema.toPhysicalRowDataType().getLogicalType();
        Map<String, String> options = new HashMap<>(table.getOptions());
        // LIKE copies the connector and the path from the other table.
        options.remove(FactoryUtil.CONNECTOR.key(), LanceTableFactory.IDENTIFIER);
        if (folder().holds(options.getOrDefault(SharedOptions.PATH.key(), ""))) {
            options.remove(SharedOptions.PATH.key());
        }
        Configuration stored = Configuration.fromMap(options);
        options.remove(LanceOptions.INDEX_COLUMNS.key());
        columns.getFieldNames()
                .forEach(column -> options.remove(LanceOptions.length(column).key()));
        if (!options.isEmpty()) {
            throw refusal(
                    "stores no option but 'index.columns' and 'fields.<name>.length'. Give "
                            + options.keySet()
                            + " in an OPTIONS hint, or leave them out with LIKE ... (EXCLUDING OPTIONS)");
        }
        return new DeclaredTable(
                folder().locate(path.getObjectName()),
                columns,
                stored,
                /* justCreated= */ false,
                schema.getPrimaryKey().map(UniqueConstraint::getColumns).orElse(List.of()));
    }

    @Override
    protected void dropDataset(String name) throws IOException {
        folder().delete(folder().locate(name));
        createdPaths.remove(folder().locate(name).path());
    }

    @Override
    protected void renameDataset(String name, String newName) throws IOException {
        folder().move(folder().locate(name), folder().locate(newName));
    }

    @Override
    protected void alterDataset(String name, List<TableChange> changes) throws IOException {
        StoredTable.alter(folder().locate(name), changes);
    }

    @Override
    public void createDatabase(String name, CatalogDatabase database, boolean ignoreIfExists) {
        throw onlyOneDatabase();
    }

    @Override
    public List<String> listProcedures(String database) {
        return procedures(database).keySet().stream().sorted().toList();
    }

    @Override
    public Procedure getProcedure(ObjectPath path) throws ProcedureNotExistException {
        Procedure procedure =
                procedures(path.getDatabaseName())
                        .get(path.getObjectName().toLowerCase(Locale.ROOT));
        if (procedure == null) {
            throw new ProcedureNotExistException(getName(), path);
        }
        return procedure;
    }

    private Map<String, Procedure> procedures(String database) {
        return database.equals(LanceProcedures.DATABASE)
                ? LanceProcedures.all(this::findByNameOrPath)
                : Map.of();
    }

    private LanceLocation findByNameOrPath(String table) throws IOException {
        for (String name : List.of(table, table.replaceFirst("^" + DEFAULT_DB + "\\.", ""))) {
            if (folder().has(name)) {
                return folder().locate(name);
            }
        }
        LanceLocation path = new LanceLocation(table, root.get().storage());
        if (!table.contains("/") && !table.endsWith(LanceLocation.TABLE_SUFFIX)) {
            throw refusal("has no table '" + table + "'");
        }
        return path;
    }

    private static long versionAt(LanceLocation location, long epochMillis) throws IOException {
        try (Snapshot latest = location.latest()) {
            List<Version> versions = latest.call("list the versions of", Dataset::listVersions);
            long found =
                    versions.stream()
                            .filter(
                                    version ->
                                            version.getDataTime().toInstant().toEpochMilli()
                                                    <= epochMillis)
                            .mapToLong(Version::getId)
                            .max()
                            .orElse(0);
            // A tagged version survives a cleanup of the versions after it. Their times are then
            // unknown, so one of them may have been the latest at that time.
            boolean successorIsGone =
                    found < latest.version()
                            && versions.stream().noneMatch(version -> version.getId() == found + 1);
            if (found == 0 || successorIsGone) {
                throw new IOException(
                        String.format(
                                "Cannot read %s as of %s: %s.",
                                location,
                                Instant.ofEpochMilli(epochMillis),
                                found > 0
                                        ? "the versions of that time have been cleaned up"
                                        : "it has no version from that time or before"));
            }
            return found;
        }
    }

    private static boolean isPlain(ResolvedCatalogTable table) {
        ResolvedSchema schema = table.getResolvedSchema();
        return schema.getWatermarkSpecs().isEmpty()
                && !table.isPartitioned()
                && table.getDistribution().isEmpty()
                && schema.getColumns().stream().allMatch(Column::isPhysical);
    }

    private CatalogException onlyOneDatabase() {
        return refusal("has only the database '" + DEFAULT_DB + "'");
    }

    private CatalogException refusal(String rule) {
        return new CatalogException("The Lance catalog '" + getName() + "' " + rule + ".");
    }
}
