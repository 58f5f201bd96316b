package io.chunkwise.index.table;

import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.table.catalog.StagedTable;

import org.apache.arrow.vector.types.pojo.Schema;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * The dataset that a CREATE TABLE AS or a REPLACE TABLE AS fills. The JobManager calls {@link
 * #begin} before the job's tasks start, and one of the other two methods when the job ends.
 *
 * <p>A new table is written at its final location, so that a streaming job's rows show as they are
 * committed. A replacement is written beside the old table, which the job may be reading, and takes
 * its place when the job finishes.
 */
final class StagedCreation implements StagedTable {

    private static final long serialVersionUID = 1L;
    private static final Logger LOG = LoggerFactory.getLogger(StagedCreation.class);

    private final CatalogFolder folder;
    private final LanceLocation table;
    private final LanceLocation written;

    /** The schema is kept as JSON, because Arrow's schemas are not serializable. */
    private String schemaJson = "";

    /**
     * @param written the table itself, or the hidden place of its replacement
     */
    StagedCreation(CatalogFolder folder, LanceLocation table, LanceLocation written) {
        this.folder = folder;
        this.table = table;
        this.written = written;
    }

    /** The lengths of vectors are known only once the job's graph is built. */
    void setSchema(Schema schema) {
        schemaJson = schema.toJson();
    }

    @Override
    public void begin() {
        try {
            written.findOrCreate(Schema.fromJSON(schemaJson)).close();
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    @Override
    public void commit() {
        if (written.equals(table)) {
            return;
        }
        LanceLocation old = folder.hiddenPlace();
        try {
            try (Snapshot existing = table.find()) {
                if (existing != null) {
                    folder.move(table, old);
                }
            }
            folder.move(written, table);
        } catch (IOException e) {
            throw new UncheckedIOException(
                    e.getMessage()
                            + ". The new rows of "
                            + table
                            + " are in "
                            + written
                            + ", and the old ones, if they were moved, in "
                            + old
                            + ".",
                    e);
        }
        old.discard();
    }

    /** Rows that a streaming job has committed to a new table stay, as those of any INSERT do. */
    @Override
    public void abort() {
        try (Snapshot snapshot = written.find()) {
            if (snapshot != null && (!written.equals(table) || snapshot.version() == 1)) {
                folder.delete(written);
            }
        } catch (IOException e) {
            LOG.warn("The unfinished table {} is left.", written, e);
        }
    }
}
