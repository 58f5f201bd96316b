package io.chunkwise.testing;

import io.chunkwise.testing.DrivenJob.Mode;
import io.chunkwise.testing.DrivenJob.Run;
import io.chunkwise.testing.DrivenJob.SavedState;
import io.chunkwise.testing.SinkContract.Interruption;
import io.chunkwise.testing.SinkContract.Mishap;

import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.IOUtils;

import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The part of {@link SinkContract} for a sink with a primary key: a random changelog leaves the
 * table equal to a map, whatever happens to the job. Its rows are {@code id BIGINT, v BIGINT}.
 */
public abstract class ChangelogContract {

    private static final int KEYS = 40;
    private static final List<RowKind> KINDS = List.of(RowKind.values());

    /**
     * More changes to the storage than a commit makes, so that some commits are not interrupted.
     */
    private static final int MOST_CHANGES = 4;

    @TempDir protected Path folder;

    private enum Step {
        CHECKPOINT,
        ABORTED_CHECKPOINT,
        /** The job restarts before a checkpoint, and loses the changes. */
        RESTART,
        CRASH_IN_COMMIT,
        /**
         * The committer pauses and is replaced, the job goes on, and then the old committer wakes.
         */
        PAUSE_IN_COMMIT
    }

    /** A sink whose key is {@code id}. */
    protected abstract Sink<RowData> sink(String path) throws IOException;

    /** The path at which the sink finds a folder on a kind of storage. */
    protected abstract String path(TestStorage storage);

    /** The rows that the format's own reader finds. */
    protected abstract List<List<Object>> rows(String path) throws Exception;

    /** The rows of each state in which a reader could have found the table. */
    protected abstract List<List<List<Object>>> history(String path) throws Exception;

    static IntStream seeds() {
        return Seeds.stream(2);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aRandomChangelogLeavesTheTableEqualToAMap(int seed) throws Exception {
        Random random = new Random(seed);
        List<Step> steps = new ArrayList<>();
        Collections.nCopies(3, List.of(Step.values())).forEach(steps::addAll);
        Collections.shuffle(steps, random);
        TestStorage.Kind kind =
                seed % 2 == 0 ? TestStorage.Kind.LOCAL_DISK : TestStorage.Kind.OBJECT_STORE;
        try (TestStorage storage = new TestStorage(folder, kind);
                Trial trial = new Trial(storage, random)) {
            for (Step step : steps) {
                trial.take(step);
                assertThat(rows(path(storage)))
                        .as("after %s, of %s", step, steps)
                        .containsExactlyInAnyOrderElementsOf(rowsOf(trial.model));
            }
            trial.change().finish();
            trial.states.add(rowsOf(trial.model));
            assertThat(rows(path(storage)))
                    .containsExactlyInAnyOrderElementsOf(rowsOf(trial.model));
            for (List<List<Object>> version : history(path(storage))) {
                assertThat(version).doesNotHaveDuplicates();
                assertThat(trial.states).contains(Set.copyOf(version));
            }
        }
    }

    private static Set<List<Object>> rowsOf(Map<Long, Long> model) {
        return model.entrySet().stream()
                .map(row -> List.<Object>of(row.getKey(), row.getValue()))
                .collect(Collectors.toSet());
    }

    /** One job, and what its table must hold. */
    private final class Trial implements AutoCloseable {

        final Map<Long, Long> model = new HashMap<>();

        /** The model at each of the writers' checkpoints. */
        final Set<Set<List<Object>>> states = new HashSet<>(Set.of(Set.of()));

        private final TestStorage storage;
        private final Random random;
        private final DrivenJob job;
        private int writers = 2;
        private Run run;
        private SavedState saved;

        Trial(TestStorage storage, Random random) throws Exception {
            this.storage = storage;
            this.random = random;
            this.job = new DrivenJob(sink(path(storage)), Mode.CHECKPOINTED);
            this.run = job.start(writers, null);
            this.saved = run.checkpoint();
        }

        void take(Step step) throws Exception {
            switch (step) {
                case CHECKPOINT -> checkpoint();
                case ABORTED_CHECKPOINT -> {
                    change().abortCheckpoint();
                    states.add(rowsOf(model));
                    checkpoint();
                }
                case RESTART -> {
                    Map<Long, Long> before = Map.copyOf(model);
                    change().abortCheckpoint();
                    model.clear();
                    model.putAll(before);
                    run.close();
                    restore();
                }
                case CRASH_IN_COMMIT -> interruptCommit(Mishap.CRASH);
                case PAUSE_IN_COMMIT -> interruptCommit(Mishap.PAUSE);
            }
        }

        /** Writes random changes, each to the writer of its key. */
        Run change() throws Exception {
            for (int left = 1 + random.nextInt(KEYS); left > 0; left--) {
                long id = random.nextInt(KEYS);
                RowKind kind = KINDS.get(random.nextInt(KINDS.size()));
                boolean adds = kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER;
                Long value = adds ? random.nextLong() : null;
                model.compute(id, (key, old) -> value);
                run.write((int) id % writers, List.of(GenericRowData.ofKind(kind, id, value)));
            }
            return run;
        }

        @Override
        public void close() throws IOException {
            IOUtils.closeQuietly(run);
        }

        private void checkpoint() throws Exception {
            saved = change().checkpoint();
            states.add(rowsOf(model));
        }

        private void interruptCommit(Mishap mishap) throws Exception {
            try (Run lost = change()) {
                SavedState pending = lost.save();
                saved = pending;
                states.add(rowsOf(model));
                Interruption interruption = new Interruption(mishap, random.nextInt(MOST_CHANGES));
                storage.beforeEachChange(interruption);
                interruption.start(() -> lost.complete(pending));
                restore();
                checkpoint();
                interruption.resume();
            }
        }

        private void restore() throws Exception {
            writers = 1 + random.nextInt(3);
            run = job.start(writers, saved);
        }
    }
}
