package io.chunkwise.index.table;

import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.sink.LanceSink;

import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.StagedTable;
import org.apache.flink.table.connector.sink.abilities.SupportsStaging;
import org.apache.flink.table.factories.DynamicTableFactory;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The sink of a catalog's table, which can also create or replace the table along with its job. The
 * sinks of other tables must not offer staging, or Flink would not register those tables in their
 * own catalog.
 */
final class CatalogTableSink extends LanceTableSink implements SupportsStaging {

    private final LanceCatalog catalog;
    private final DynamicTableFactory.Context context;
    private @Nullable DeclaredTable stagedDeclaration;
    private @Nullable StagedCreation creation;

    CatalogTableSink(
            Supplier<DeclaredTable> declaration,
            int jobParallelism,
            LanceCatalog catalog,
            DynamicTableFactory.Context context) {
        super(
                declaration,
                context.getCatalogTable().getResolvedSchema().getColumns(),
                jobParallelism,
                /* overwrite= */ false);
        this.catalog = catalog;
        this.context = context;
    }

    @Override
    public StagedTable applyStaging(StagingContext staging) {
        String name = context.getObjectIdentifier().getObjectName();
        CatalogFolder folder = catalog.folder();
        DeclaredTable table =
                catalog.declareNew(
                        context.getObjectIdentifier().toObjectPath(), context.getCatalogTable());
        boolean exists = catalog.tableExists(context.getObjectIdentifier().toObjectPath());
        LanceLocation written = table.location();
        if (exists) {
            if (staging.getStagingPurpose() == StagingPurpose.CREATE_TABLE_AS) {
                throw new ValidationException("The table '" + name + "' already exists.");
            }
            try {
                if (!folder.has(name)) {
                    throw new ValidationException("'" + name + "' is a view, and not a table.");
                }
                if (staging.getStagingPurpose() == StagingPurpose.CREATE_TABLE_AS_IF_NOT_EXISTS) {
                    // Flink runs the INSERT all the same, which lets a streaming job be restored.
                    stagedDeclaration = StoredTable.withStoredKeyAndIndexes(table);
                    return new ExistingTable();
                }
            } catch (IOException e) {
                throw new ValidationException(e.getMessage(), e);
            }
            if (!folder.canMove()) {
                throw new ValidationException(
                        "Cannot replace "
                                + written
                                + ": an object store cannot move a folder. Use INSERT OVERWRITE, or drop the table first.");
            }
            written = folder.hiddenPlace();
        }
        stagedDeclaration = table.at(written);
        creation = new StagedCreation(folder, table.location(), written);
        return creation;
    }

    @Override
    DeclaredTable declaredTable() {
        return stagedDeclaration == null ? super.declaredTable() : stagedDeclaration;
    }

    @Override
    LanceSink.LengthFinder lengthFinder(DeclaredTable table) {
        LanceSink.LengthFinder finder = super.lengthFinder(table);
        StagedCreation created = creation;
        return created == null
                ? finder
                : input -> {
                    Map<String, Integer> lengths = finder.find(input);
                    created.setSchema(StoredTable.schemaOf(table, lengths));
                    return lengths;
                };
    }

    /** A table that was there before its job stays as the job leaves it. */
    private record ExistingTable() implements StagedTable {
        @Override
        public void begin() {}

        @Override
        public void commit() {}

        @Override
        public void abort() {}
    }
}
