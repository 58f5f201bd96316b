package io.chunkwise.core.catalog;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.TableAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.catalog.stats.CatalogColumnStatistics;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.flink.util.function.ThrowingRunnable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A catalog whose default database shows the datasets in a folder as tables. Whatever else is
 * created in it, such as a view or a function, lasts for the session, as in Flink's default
 * catalog.
 */
@Internal
public abstract class FolderCatalog extends GenericInMemoryCatalog {

    protected FolderCatalog(String name) {
        super(name, DEFAULT_DB);
    }

    protected abstract List<String> listDatasets() throws IOException;

    protected abstract boolean hasDataset(String name) throws IOException;

    /**
     * Returns a dataset's definition. This and the methods below are called only for a dataset that
     * exists.
     */
    protected abstract CatalogTable describeDataset(String name) throws IOException;

    protected abstract void dropDataset(String name) throws IOException;

    /** The caller has checked that no table or view has the new name. */
    protected abstract void renameDataset(String name, String newName) throws IOException;

    protected abstract void alterDataset(String name, List<TableChange> changes) throws IOException;

    @Override
    public final List<String> listTables(String database) throws DatabaseNotExistException {
        List<String> names = new ArrayList<>(super.listTables(database));
        if (database.equals(DEFAULT_DB)) {
            names.addAll(get(this::listDatasets));
        }
        return names;
    }

    @Override
    public final boolean tableExists(ObjectPath table) {
        return super.tableExists(table) || isDataset(table);
    }

    @Override
    public final CatalogBaseTable getTable(ObjectPath table) throws TableNotExistException {
        return isDataset(table)
                ? get(() -> describeDataset(table.getObjectName()))
                : super.getTable(table);
    }

    @Override
    public final void dropTable(ObjectPath table, boolean ignoreIfNotExists)
            throws TableNotExistException {
        if (isDataset(table)) {
            run(() -> dropDataset(table.getObjectName()));
        } else {
            super.dropTable(table, ignoreIfNotExists);
        }
    }

    @Override
    public final void renameTable(ObjectPath table, String newName, boolean ignoreIfNotExists)
            throws TableNotExistException, TableAlreadyExistException {
        ObjectPath renamed = new ObjectPath(table.getDatabaseName(), newName);
        if (!isDataset(table)) {
            super.renameTable(table, newName, ignoreIfNotExists);
        } else if (tableExists(renamed)) {
            throw new TableAlreadyExistException(getName(), renamed);
        } else {
            run(() -> renameDataset(table.getObjectName(), newName));
        }
    }

    @Override
    public final void alterTable(
            ObjectPath table,
            CatalogBaseTable changed,
            List<TableChange> changes,
            boolean ignoreIfNotExists)
            throws TableNotExistException {
        if (isDataset(table)) {
            run(() -> alterDataset(table.getObjectName(), changes));
        } else {
            super.alterTable(table, changed, ignoreIfNotExists);
        }
    }

    /** Refuses a dataset. SQL's ALTER TABLE calls the overload that lists the changes. */
    @Override
    public final void alterTable(
            ObjectPath table, CatalogBaseTable changed, boolean ignoreIfNotExists)
            throws TableNotExistException {
        if (isDataset(table)) {
            throw new CatalogException(
                    "The dataset '" + table.getObjectName() + "' cannot take a new definition.");
        }
        super.alterTable(table, changed, ignoreIfNotExists);
    }

    /** The sources report their own statistics. */
    @Override
    public final CatalogTableStatistics getTableStatistics(ObjectPath table) {
        return CatalogTableStatistics.UNKNOWN;
    }

    @Override
    public final CatalogColumnStatistics getTableColumnStatistics(ObjectPath table) {
        return CatalogColumnStatistics.UNKNOWN;
    }

    /** A table or view that was created in the session hides a later dataset of the same name. */
    protected final boolean isDataset(ObjectPath table) {
        return table.getDatabaseName().equals(DEFAULT_DB)
                && !super.tableExists(table)
                && get(() -> hasDataset(table.getObjectName()));
    }

    /** Reports a failure of the storage as Flink expects of a catalog. */
    protected static <T> T get(SupplierWithException<T, IOException> call) {
        try {
            return call.get();
        } catch (IOException e) {
            throw new CatalogException(e.getMessage(), e);
        }
    }

    protected static void run(ThrowingRunnable<IOException> call) {
        try {
            call.run();
        } catch (IOException e) {
            throw new CatalogException(e.getMessage(), e);
        }
    }
}
