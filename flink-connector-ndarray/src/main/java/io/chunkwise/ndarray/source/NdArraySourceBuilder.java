package io.chunkwise.ndarray.source;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.LongitudeRange;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.schema.Survey;
import io.chunkwise.ndarray.schema.TableBinding;
import io.chunkwise.ndarray.schema.TableInference;
import io.chunkwise.ndarray.source.enumerator.Monitoring;
import io.chunkwise.ndarray.source.reader.EventTime;
import io.chunkwise.ndarray.source.reader.ReaderSettings;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

import static java.util.Objects.requireNonNull;

/** Builds an {@link NdArraySource}. Only the path is required. */
@PublicEvolving
public final class NdArraySourceBuilder {

    private final List<RowType.RowField> columns = new ArrayList<>();
    private @Nullable Path path;
    private String pattern = "";
    private String group = "";
    private @Nullable Duration monitorInterval;
    private Duration settleTime = Monitoring.DEFAULT_SETTLE_TIME;
    private Duration incompleteTimeout = Monitoring.DEFAULT_INCOMPLETE_TIMEOUT;
    private @Nullable String timeColumn;
    private Duration lateness = Duration.ZERO;
    private List<String> dimensions = List.of();
    private LongitudeRange longitudes = LongitudeRange.STORED;
    private MemorySize budget = SharedOptions.SCAN_MEMORY_BUDGET.defaultValue();
    private int concurrency = ReaderSettings.DEFAULT_CONCURRENCY;

    NdArraySourceBuilder() {}

    /** The file, store, folder or glob, on any of Flink's file systems. */
    public NdArraySourceBuilder setPath(String path) {
        this.path = Storage.parse(path);
        return this;
    }

    /** A pattern such as <code>{scene}/{variable}.tif</code> for the paths in a collection. */
    public NdArraySourceBuilder setPathPattern(String pattern) {
        this.pattern = pattern;
        return this;
    }

    /** A group inside the store, such as {@code forecast/surface}. */
    public NdArraySourceBuilder setGroup(String group) {
        this.group = group;
        return this;
    }

    /** Adds a column, as a table would declare it. With none added, the columns are inferred. */
    public NdArraySourceBuilder addColumn(String name, DataType type) {
        columns.add(new RowType.RowField(name, type.getLogicalType()));
        return this;
    }

    /** The dimensions whose cells are the rows, if not those that the columns have. */
    public NdArraySourceBuilder setDimensions(String... dimensions) {
        this.dimensions = List.of(dimensions);
        return this;
    }

    /** The convention in which longitudes are given, if not the one in which they are stored. */
    public NdArraySourceBuilder setLongitudeRange(LongitudeRange longitudes) {
        this.longitudes = longitudes;
        return this;
    }

    /** The bytes that one reader may have in flight. */
    public NdArraySourceBuilder setMemoryBudget(MemorySize budget) {
        this.budget = budget;
        return this;
    }

    /** How many chunks one reader fetches and decodes at once. */
    public NdArraySourceBuilder setConcurrency(int concurrency) {
        this.concurrency = concurrency;
        return this;
    }

    /** Keeps watching the path for new files and appended steps. */
    public NdArraySourceBuilder monitorContinuously(Duration interval) {
        this.monitorInterval = interval;
        return this;
    }

    /** How long new data that looks whole must stay unchanged before it is read. */
    public NdArraySourceBuilder setSettleTime(Duration settleTime) {
        this.settleTime = settleTime;
        return this;
    }

    /**
     * How long new data that does not look whole must stay unchanged before it is taken as it is.
     */
    public NdArraySourceBuilder setIncompleteTimeout(Duration incompleteTimeout) {
        this.incompleteTimeout = incompleteTimeout;
        return this;
    }

    /**
     * Makes the source emit timestamps and watermarks, which never pass data that it knows of.
     *
     * @param column a {@code TIMESTAMP} or {@code TIMESTAMP_LTZ} column
     * @param lateness how much earlier than the latest row a file that has yet to appear may be
     */
    public NdArraySourceBuilder setEventTime(String column, Duration lateness) {
        this.timeColumn = column;
        this.lateness = lateness;
        return this;
    }

    /**
     * Builds the source. It reads the dataset's metadata, or that of a sample of a collection.
     *
     * @throws UncheckedIOException if the path cannot be read
     * @throws ValidationException if the columns do not fit the data
     */
    public NdArraySource build() {
        Location location = new Location(requireNonNull(path, "The path is required."), pattern);
        Storage storage = new Storage();
        try {
            RowType declared =
                    columns.isEmpty()
                            ? new TableInference(storage, location, group)
                                    .columns(dimensions, part -> false)
                            : new RowType(columns);
            TableBinding table =
                    new TableBinding(
                            group, declared, dimensions, monitorInterval != null, longitudes);
            Survey survey = Survey.take(storage, location, table);
            return new NdArraySource(
                    location,
                    survey.single(),
                    ScanSpec.of(table),
                    new ReaderSettings(budget.getBytes(), concurrency),
                    monitorInterval == null
                            ? null
                            : new Monitoring(monitorInterval, settleTime, incompleteTimeout),
                    timeColumn == null ? null : EventTime.of(declared, timeColumn, lateness));
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }
}
