package io.chunkwise.index.maintenance;

import io.chunkwise.core.source.SplitSupply;
import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.util.FlinkRuntimeException;

import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Plans again whenever a task finishes, and at each interval. It has no state of its own. */
final class TaskSupply implements SplitSupply<MaintenanceTask, Boolean> {

    static final SimpleVersionedSerializer<Boolean> NO_STATE =
            new StateSerializer<>("index maintenance state", 1) {
                @Override
                protected void write(Boolean nothing, DataOutputView out) {}

                @Override
                protected Boolean read(int version, DataInputView in) {
                    return true;
                }
            };

    /** The event by which a reader reports that it has run a task. */
    record Finished(String task) implements SourceEvent {}

    private final SplitEnumeratorContext<MaintenanceTask> context;
    private final MaintenancePlanner planner;
    private final Set<MaintenanceStep> steps;
    private final @Nullable Duration interval;
    private final Deque<MaintenanceTask> unassigned = new ArrayDeque<>();
    private final Map<String, MaintenanceTask> unfinished = new HashMap<>();

    private Runnable onChange = () -> {};
    private boolean planning;
    private boolean planAgain;
    private boolean exhausted;

    TaskSupply(
            SplitEnumeratorContext<MaintenanceTask> context,
            MaintenanceScope scope,
            Set<MaintenanceStep> steps,
            @Nullable Duration interval) {
        this.context = context;
        this.planner = new MaintenancePlanner(scope, context.metricGroup());
        this.steps = steps;
        this.interval = interval;
    }

    @Override
    public void start(SplitEnumeratorContext<MaintenanceTask> same, Runnable onChange) {
        this.onChange = onChange;
        plan();
        if (interval != null) {
            context.callAsync(
                    () -> true,
                    (tick, failure) -> plan(),
                    interval.toMillis(),
                    interval.toMillis());
        }
    }

    @Override
    public void handle(SourceEvent event) {
        unfinished.remove(((Finished) event).task());
        plan();
    }

    @Override
    public @Nullable MaintenanceTask next(int reader) {
        return unassigned.poll();
    }

    @Override
    public boolean isExhausted() {
        return exhausted;
    }

    /**
     * True even in a bounded run, because a reader's request may have to wait until another
     * reader's task has finished.
     */
    @Override
    public boolean isContinuous() {
        return true;
    }

    @Override
    public Boolean progress() {
        return true;
    }

    private void plan() {
        planAgain = planning;
        if (planning || exhausted) {
            return;
        }
        planning = true;
        List<MaintenanceTask> running = List.copyOf(unfinished.values());
        int workers = context.currentParallelism();
        context.callAsync(
                () -> planner.plan(steps, running, workers, interval == null),
                (tasks, failure) -> {
                    if (failure != null) {
                        throw new FlinkRuntimeException(failure.getMessage(), failure);
                    }
                    planning = false;
                    unassigned.addAll(tasks);
                    tasks.forEach(task -> unfinished.put(task.splitId(), task));
                    exhausted = interval == null && running.isEmpty() && tasks.isEmpty();
                    onChange.run();
                    if (planAgain) {
                        plan();
                    }
                });
    }
}
