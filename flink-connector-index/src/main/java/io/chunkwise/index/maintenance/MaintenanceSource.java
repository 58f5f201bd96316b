package io.chunkwise.index.maintenance;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.source.PathLineage;
import io.chunkwise.core.source.PullEnumerator;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.core.source.PullState;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.lineage.LineageVertexProvider;
import org.apache.flink.streaming.api.lineage.SourceLineageVertex;

import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Maintenance as a FLIP-27 source: its splits are tasks, and its records say what was done. */
final class MaintenanceSource
        implements Source<String, MaintenanceTask, PullState<MaintenanceTask, Boolean>>,
                LineageVertexProvider {

    private static final long serialVersionUID = 1L;

    private final MaintenanceScope scope;
    private final EnumSet<MaintenanceStep> steps;
    private final @Nullable Duration interval;

    MaintenanceSource(
            MaintenanceScope scope, Set<MaintenanceStep> steps, @Nullable Duration interval) {
        this.scope = scope;
        this.steps = EnumSet.copyOf(steps);
        this.interval = interval;
    }

    @Override
    public Boundedness getBoundedness() {
        return interval == null ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<String, MaintenanceTask> createReader(SourceReaderContext context) {
        ByteBudget budget = TaskRunner.newBudget(scope);
        return new PullReader<>(
                context, new TaskScanner(context, scope, budget), budget, 1, PullReader.NO_LIMIT);
    }

    @Override
    public SplitEnumerator<MaintenanceTask, PullState<MaintenanceTask, Boolean>> createEnumerator(
            SplitEnumeratorContext<MaintenanceTask> context) {
        return new PullEnumerator<>(
                context, new TaskSupply(context, scope, steps, interval), List.of());
    }

    /** Ignores the state, because the dataset itself shows what is left to do. */
    @Override
    public SplitEnumerator<MaintenanceTask, PullState<MaintenanceTask, Boolean>> restoreEnumerator(
            SplitEnumeratorContext<MaintenanceTask> context,
            PullState<MaintenanceTask, Boolean> state) {
        return createEnumerator(context);
    }

    @Override
    public SimpleVersionedSerializer<MaintenanceTask> getSplitSerializer() {
        return MaintenanceTask.SERIALIZER;
    }

    @Override
    public SimpleVersionedSerializer<PullState<MaintenanceTask, Boolean>>
            getEnumeratorCheckpointSerializer() {
        return PullState.serializer(MaintenanceTask.SERIALIZER, TaskSupply.NO_STATE);
    }

    @Override
    public SourceLineageVertex getLineageVertex() {
        return PathLineage.source(scope.location().flinkPath(), getBoundedness());
    }
}
