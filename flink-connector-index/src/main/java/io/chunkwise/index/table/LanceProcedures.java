package io.chunkwise.index.table;

import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.maintenance.IndexMaintenance;
import io.chunkwise.index.maintenance.MaintenanceScope;
import io.chunkwise.index.maintenance.MaintenanceStep;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.CollectionUtil;
import org.apache.flink.util.TimeUtils;

import org.lance.cleanup.CleanupPolicy;

import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * The procedures of a Lance catalog. Each does one step of maintenance once, and returns a line for
 * each thing that it did. They are public because Flink calls them from generated code.
 */
@Internal
public final class LanceProcedures {

    static final String DATABASE = "sys";

    private LanceProcedures() {}

    static Map<String, Procedure> all(Tables tables) {
        Map<String, Procedure> all = new HashMap<>(IndexProcedures.all(tables));
        all.put(
                "rebuild_index",
                new ColumnMaintenance(
                        tables, Set.of(MaintenanceStep.BUILD, MaintenanceStep.MERGE_TIERS)));
        all.put("merge_index", new ColumnMaintenance(tables, Set.of(MaintenanceStep.MERGE_ALL)));
        all.put(
                "refresh_search_indexes",
                new TableMaintenance(tables, MaintenanceStep.REFRESH_SEARCH));
        all.put("compact", new TableMaintenance(tables, MaintenanceStep.COMPACT_ALL));
        all.put("cleanup", new Cleanup(tables));
        return all;
    }

    /** Finds the table that a procedure's first argument names. */
    @FunctionalInterface
    interface Tables {
        LanceLocation find(String nameOrPath) throws IOException;
    }

    /** {@code rebuild_index(table, column)} and {@code merge_index(table, column)}. */
    public static final class ColumnMaintenance implements Procedure {
        private final Tables tables;
        private final Set<MaintenanceStep> steps;

        private ColumnMaintenance(Tables tables, Set<MaintenanceStep> steps) {
            this.tables = tables;
            this.steps = steps;
        }

        public String[] call(ProcedureContext context, String table, String column)
                throws Exception {
            return run(context, tables.find(table), List.of(column), steps);
        }
    }

    /** {@code compact(table)} and {@code refresh_search_indexes(table)}. */
    public static final class TableMaintenance implements Procedure {
        private final Tables tables;
        private final MaintenanceStep step;

        private TableMaintenance(Tables tables, MaintenanceStep step) {
            this.step = step;
            this.tables = tables;
        }

        public String[] call(ProcedureContext context, String table) throws Exception {
            return run(context, tables.find(table), List.of(), Set.of(step));
        }
    }

    /** {@code cleanup(table, age)}: removes the untagged versions older than an age such as 7 d. */
    public static final class Cleanup implements Procedure {
        private final Tables tables;

        private Cleanup(Tables tables) {
            this.tables = tables;
        }

        public String[] call(ProcedureContext context, String table, String age)
                throws IOException {
            CleanupPolicy policy =
                    CleanupPolicy.builder()
                            .withBeforeTimestampMillis(
                                    Instant.now()
                                            .minus(TimeUtils.parseDuration(age))
                                            .toEpochMilli())
                            .withErrorIfTaggedOldVersions(false)
                            .build();
            try (Snapshot snapshot = tables.find(table).latest()) {
                var removed =
                        snapshot.call("clean up", dataset -> dataset.cleanupWithPolicy(policy));
                return new String[] {
                    String.format(
                            Locale.ROOT,
                            "removed %,d versions and %,d bytes",
                            removed.getOldVersions(),
                            removed.getBytesRemoved())
                };
            }
        }
    }

    private static String[] run(
            ProcedureContext context,
            LanceLocation location,
            List<String> columns,
            Set<MaintenanceStep> steps)
            throws Exception {
        MaintenanceScope scope =
                new MaintenanceScope(location, columns, MaintenanceScope.DEFAULT_BUDGET.getBytes());
        try (CloseableIterator<String> reports =
                new IndexMaintenance(scope, steps, null)
                        .addTo(context.getExecutionEnvironment())
                        .executeAndCollect("Maintain " + location)) {
            List<String> lines = CollectionUtil.iteratorToList(reports);
            return lines.isEmpty() ? new String[] {"nothing to do"} : lines.toArray(String[]::new);
        }
    }
}
