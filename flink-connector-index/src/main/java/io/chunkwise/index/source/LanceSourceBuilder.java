package io.chunkwise.index.source;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.VersionChoice;
import io.chunkwise.index.row.ArrowTypes;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static org.apache.flink.util.Preconditions.checkArgument;

/** Builds a {@link LanceSource}. Only the path is required. */
@PublicEvolving
public final class LanceSourceBuilder {

    private final Map<String, String> storage = new HashMap<>();
    private String path = "";
    private @Nullable List<String> columns;
    private @Nullable String filter;
    private @Nullable Duration monitorInterval;
    private VersionChoice version = VersionChoice.LATEST;
    private boolean changesOnly;
    private List<String> key = List.of();
    private MemorySize budget = SharedOptions.SCAN_MEMORY_BUDGET.defaultValue();

    LanceSourceBuilder() {}

    public LanceSourceBuilder setPath(String path) {
        this.path = path;
        return this;
    }

    /** Sets one of Lance's object-store settings, such as {@code region}. */
    public LanceSourceBuilder setStorageOption(String key, String value) {
        storage.put(key, value);
        return this;
    }

    /** Chooses the columns. The default is all that Flink has a type for. */
    public LanceSourceBuilder setColumns(String... columns) {
        this.columns = List.of(columns);
        return this;
    }

    /** Keeps only the rows that pass a predicate in Lance's SQL. */
    public LanceSourceBuilder setFilter(String filter) {
        this.filter = filter;
        return this;
    }

    /** Makes the source unbounded: it looks for appended rows this often. */
    public LanceSourceBuilder setMonitorInterval(Duration interval) {
        this.monitorInterval = interval;
        return this;
    }

    /** Reads this version instead of the latest. An unbounded source starts from it. */
    public LanceSourceBuilder setVersion(long version) {
        this.version = new VersionChoice(version, null);
        return this;
    }

    /** Reads the version that has this tag. An unbounded source starts from it. */
    public LanceSourceBuilder setTag(String tag) {
        this.version = new VersionChoice(null, tag);
        return this;
    }

    /** Makes an unbounded source leave out the rows of the version that it starts from. */
    public LanceSourceBuilder setChangesOnly(boolean changesOnly) {
        this.changesOnly = changesOnly;
        return this;
    }

    /**
     * Makes an unbounded source emit updates and deletes too, as rows of the kinds UPDATE_AFTER and
     * DELETE. Such a source needs a parallelism of 1, which keeps each key's changes in order.
     */
    public LanceSourceBuilder setKey(String... columns) {
        this.key = List.of(columns);
        return this;
    }

    /** Limits the bytes that one reader has in flight. */
    public LanceSourceBuilder setMemoryBudget(MemorySize budget) {
        this.budget = budget;
        return this;
    }

    /** Opens the dataset to learn the types of its columns. */
    public LanceSource build() throws IOException {
        LanceLocation location = new LanceLocation(path, storage);
        checkArgument(
                monitorInterval != null || !changesOnly,
                "Reading only changes needs a monitor interval.");
        FollowSettings following =
                monitorInterval == null
                        ? null
                        : new FollowSettings(monitorInterval, changesOnly, key);
        // An unbounded source takes the latest schema: a restored job no longer needs the starting
        // version, which may have been cleaned up.
        try (Snapshot snapshot = following == null ? version.open(location) : location.latest()) {
            List<Field> fields = new ArrayList<>();
            for (String column : columns == null ? List.<String>of() : columns) {
                fields.add(snapshot.field(column));
                checkArgument(
                        ArrowTypes.typeOf(snapshot.field(column)) != null,
                        "Flink has no type for the column '%s' of %s.",
                        column,
                        location);
            }
            RowType type =
                    ArrowTypes.rowTypeOf(columns == null ? snapshot.schema().getFields() : fields);
            checkArgument(
                    type.getFieldNames().containsAll(key),
                    "The key %s must be among the columns that are read from %s.",
                    key,
                    location);
            return new LanceSource(
                    new LanceScan(
                            location,
                            version,
                            type,
                            List.of(),
                            filter,
                            PullReader.NO_LIMIT,
                            budget.getBytes(),
                            following));
        }
    }
}
