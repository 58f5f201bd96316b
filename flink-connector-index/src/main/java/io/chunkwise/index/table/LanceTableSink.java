package io.chunkwise.index.table;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.maintenance.MaintenanceScope;
import io.chunkwise.index.sink.Changes;
import io.chunkwise.index.sink.LanceSink;
import io.chunkwise.index.sink.LanceTarget;

import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.RowLevelModificationScanContext;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelDelete;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelUpdate;
import org.apache.flink.table.connector.sink.abilities.SupportsTruncate;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.FactoryUtil;

import org.jspecify.annotations.Nullable;
import org.lance.operation.Delete;
import org.lance.operation.Operation;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** INSERT INTO, INSERT OVERWRITE, UPDATE, DELETE and TRUNCATE. */
class LanceTableSink
        implements DynamicTableSink,
                SupportsOverwrite,
                SupportsRowLevelUpdate,
                SupportsRowLevelDelete,
                SupportsTruncate {

    /**
     * The metadata columns that say where the source found a row: see {@link Changes.Statement}.
     */
    private static final List<Column> ORIGIN_COLUMNS =
            Stream.of("version", "position")
                    .<Column>map(
                            key ->
                                    Column.metadata(
                                            "$" + key, DataTypes.BIGINT().notNull(), key, true))
                    .toList();

    private final Supplier<DeclaredTable> declaration;
    private final List<Column> allColumns;
    private final int jobParallelism;
    private boolean overwrite;
    private Changes.Statement statement = Changes.Statement.INSERT;

    LanceTableSink(
            Supplier<DeclaredTable> declaration,
            List<Column> allColumns,
            int jobParallelism,
            boolean overwrite) {
        this.declaration = declaration;
        this.allColumns = allColumns;
        this.jobParallelism = jobParallelism;
        this.overwrite = overwrite;
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        DeclaredTable table = declaredTable();
        if (table.key().isEmpty()) {
            return ChangelogMode.insertOnly();
        }
        // Flink checks NOT NULL columns in deletes too. So deletes must be whole rows, unless all
        // columns outside the key are nullable.
        return ChangelogMode.upsert(
                table.columns().getFields().stream()
                        .allMatch(
                                column ->
                                        column.getType().isNullable()
                                                || table.key().contains(column.getName())));
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        DeclaredTable table = declaredTable();
        ReadableConfig options = table.options();
        LanceTarget target =
                new LanceTarget(
                        table.location(),
                        table.columns(),
                        LanceOptions.lengths(table.columns(), options),
                        overwrite,
                        options.get(SharedOptions.SINK_MEMORY_BUDGET).getBytes(),
                        options.get(LanceOptions.SINK_FILE_SIZE).getBytes(),
                        indexes(table),
                        options.get(SharedOptions.SINK_ALLOW_STALE_RESTORE),
                        options.get(LanceOptions.SINK_COMPACTION_ENABLED),
                        new Changes(table.key(), statement));
        try {
            target.check();
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
        LanceSink<RowData> sink = new LanceSink<>(target, row -> row);
        sink.setLengthFinder(lengthFinder(table));
        return SinkV2Provider.of(
                sink, sink.writers(jobParallelism, options.get(FactoryUtil.SINK_PARALLELISM)));
    }

    @Override
    public void applyOverwrite(boolean overwrite) {
        this.overwrite = overwrite;
    }

    @Override
    public RowLevelUpdateInfo applyRowLevelUpdate(
            List<Column> updated, @Nullable RowLevelModificationScanContext context) {
        statement = Changes.Statement.UPDATE;
        List<Column> required = withOriginColumns(requireLatestVersion().columns().getFieldNames());
        return new RowLevelUpdateInfo() {
            @Override
            public Optional<List<Column>> requiredColumns() {
                return Optional.of(required);
            }
        };
    }

    @Override
    public RowLevelDeleteInfo applyRowLevelDelete(
            @Nullable RowLevelModificationScanContext context) {
        statement = Changes.Statement.DELETE;
        // Flink's planner looks for the key among the columns.
        List<Column> required = withOriginColumns(requireLatestVersion().key());
        return new RowLevelDeleteInfo() {
            @Override
            public Optional<List<Column>> requiredColumns() {
                return Optional.of(required);
            }
        };
    }

    @Override
    public void executeTruncation() {
        try {
            Commits.publish(
                    requireLatestVersion().location(),
                    Map.of("chunkwise.truncate", "1"),
                    LanceTableSink::deleteAll);
        } catch (IOException e) {
            throw new TableException(e.getMessage(), e);
        }
    }

    @Override
    public DynamicTableSink copy() {
        LanceTableSink copy =
                new LanceTableSink(this::declaredTable, allColumns, jobParallelism, overwrite);
        copy.statement = statement;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "Lance";
    }

    DeclaredTable declaredTable() {
        return declaration.get();
    }

    LanceSink.LengthFinder lengthFinder(DeclaredTable table) {
        return new VectorLengths(table);
    }

    /** A table that shows an old version must not change rows that it does not show. */
    private DeclaredTable requireLatestVersion() {
        DeclaredTable table = declaredTable();
        if (!table.version().isLatest()) {
            throw new ValidationException(
                    "Cannot change the rows of "
                            + table.location()
                            + " through a table with 'scan.version' or 'scan.tag'.");
        }
        return table;
    }

    private List<Column> withOriginColumns(List<String> names) {
        List<Column> required = new ArrayList<>();
        for (Column column : allColumns) {
            // To add our columns to the scan, Flink drops the projection that computes the others.
            if (!column.isPhysical()) {
                throw new ValidationException(
                        String.format(
                                "Cannot run this %s on %s through a table with the computed or metadata column '%s'. Declare a table without it.",
                                statement, declaredTable().location(), column.getName()));
            }
            if (names.contains(column.getName())) {
                required.add(column);
            }
        }
        required.addAll(ORIGIN_COLUMNS);
        return required;
    }

    /** Unlike an overwrite, this keeps the table's indexes. */
    private static @Nullable Operation deleteAll(Snapshot latest) throws IOException {
        List<Long> all = latest.fragments().keySet().stream().map(Long::valueOf).toList();
        return all.isEmpty()
                ? null
                : Delete.builder().deletedFragmentIds(all).predicate("true").build();
    }

    private static @Nullable MaintenanceScope indexes(DeclaredTable table) {

        return LanceTarget.indexesOf(
                table.location(),
                table.columns(),
                table.key(),
                LanceOptions.indexColumns(table.options()),
                table.options().get(LanceOptions.INDEX_MEMORY_BUDGET));
    }
}
