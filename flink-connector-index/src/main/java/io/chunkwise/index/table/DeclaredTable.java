package io.chunkwise.index.table;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.VersionChoice;
import io.chunkwise.index.source.FollowSettings;

import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * A table's validated declaration.
 *
 * @param justCreated whether this session's catalog created the dataset
 * @param key the columns of the primary key; empty if there is none
 */
record DeclaredTable(
        LanceLocation location,
        RowType columns,
        ReadableConfig options,
        boolean justCreated,
        List<String> key) {

    DeclaredTable at(LanceLocation other) {
        return new DeclaredTable(other, columns, options, justCreated, key);
    }

    VersionChoice version() {
        return new VersionChoice(
                options.get(LanceOptions.SCAN_VERSION), options.get(LanceOptions.SCAN_TAG));
    }

    /** How a scan follows the table, or null if it reads one version. */
    @Nullable FollowSettings following() {
        Duration interval = options.get(SharedOptions.MONITOR_INTERVAL);
        boolean changesOnly = options.get(LanceOptions.SCAN_CHANGES_ONLY);
        if (interval == null && changesOnly) {
            throw new ValidationException("'scan.changes-only' needs 'source.monitor-interval'.");
        }
        return interval == null ? null : new FollowSettings(interval, changesOnly, key);
    }

    /**
     * The version that a query is planned against. For a scan that follows the table, that is the
     * latest version, because a restored job no longer needs the version that it started from,
     * which may be gone.
     */
    Snapshot open() throws IOException {
        return following() == null ? version().open(location) : location.latest();
    }
}
