package io.chunkwise.testing;

import io.chunkwise.testing.DrivenJob.Mode;
import io.chunkwise.testing.DrivenJob.Run;
import io.chunkwise.testing.DrivenJob.SavedState;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.RunnableWithException;

import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

/**
 * What every sink promises, whatever its format: each row is in the table once, or the job fails
 * and says why. A sink's tests extend it. Its rows have one column, {@code id BIGINT}.
 */
public abstract class SinkContract {

    @RegisterExtension
    static final MiniClusterExtension CLUSTER =
            TestCluster.extension(
                    Map.of(
                            "execution.batch.speculative.enabled", "true",
                            "execution.batch.speculative.block-slow-node-duration", "0s",
                            "slow-task-detector.check-interval", "100ms",
                            "slow-task-detector.execution-time.baseline-lower-bound", "0s",
                            "slow-task-detector.execution-time.baseline-ratio", "0.1"));

    private static final String STALE = "'sink.allow-stale-restore' = 'true'";

    /**
     * Without the conformance tag, a commit is interrupted only at every STRIDE-th change to the
     * storage.
     */
    private static final int STRIDE = 7;

    /** More commits than any format's log keeps. */
    private static final int MANY_COMMITS = 102;

    private static final AtomicInteger ROWS_LET_THROUGH = new AtomicInteger();
    private static final AtomicInteger ROWS_SEEN = new AtomicInteger();

    @TempDir protected Path folder;

    /** What is done to a committer just before one of its changes to the storage. */
    enum Mishap {
        CRASH,
        /**
         * The committer pauses and is replaced, the job goes on, and then the old committer wakes.
         */
        PAUSE,
        /** Like {@link #PAUSE}, but the old committer dies after making that one change. */
        PAUSE_THEN_CRASH,
        /** Another sink commits meanwhile. */
        SECOND_WRITER
    }

    protected abstract Sink<RowData> sink(String path, boolean overwrite, boolean allowStaleRestore)
            throws IOException;

    /** The ids that our source reads. */
    protected abstract List<Long> ids(String path) throws Exception;

    /** The folder in which the sink stages its files. */
    protected abstract Path stagingArea(Path table);

    /** The path at which the sink finds a folder on a kind of storage. */
    protected String path(TestStorage storage) {
        return storage.path();
    }

    /** The fewest changes to the storage that a commit makes. */
    protected int fewestChanges() {
        return 5;
    }

    /** Deletes as much of the table's history of commits as the format allows. */
    protected void trimHistory(String path) throws Exception {}

    static Stream<Arguments> mishaps() {
        return Stream.of(Mishap.values())
                .flatMap(
                        mishap ->
                                Stream.of(TestStorage.Kind.values())
                                        .flatMap(
                                                kind ->
                                                        Stream.of(false, true)
                                                                .filter(
                                                                        overwrite ->
                                                                                !(overwrite
                                                                                        && mishap
                                                                                                == Mishap
                                                                                                        .SECOND_WRITER))
                                                                .map(
                                                                        overwrite ->
                                                                                Arguments.of(
                                                                                        mishap,
                                                                                        kind,
                                                                                        overwrite))));
    }

    @ParameterizedTest
    @CsvSource({
        "CRASH, LOCAL_DISK, false",
        "CRASH, OBJECT_STORE, true",
        "PAUSE, OBJECT_STORE, false",
        "PAUSE, LOCAL_DISK, true",
        "SECOND_WRITER, OBJECT_STORE, false"
    })
    void aMishapAtSomeChangesOfACommitLosesAndRepeatsNothing(
            Mishap mishap, TestStorage.Kind kind, boolean overwrite) throws Exception {
        assertThat(tryAtChanges(mishap, kind, overwrite, STRIDE))
                .as("changes that were tried")
                .isPositive();
    }

    @Tag(Project.CONFORMANCE)
    @ParameterizedTest
    @MethodSource("mishaps")
    void aMishapAtEachChangeOfACommitLosesAndRepeatsNothing(
            Mishap mishap, TestStorage.Kind kind, boolean overwrite) throws Exception {
        assertThat(tryAtChanges(mishap, kind, overwrite, 1))
                .as("changes that were tried")
                .isGreaterThanOrEqualTo(overwrite ? 1 : fewestChanges());
    }

    @ParameterizedTest
    @EnumSource(names = {"WITHOUT_INTERVAL", "CHECKPOINTED"})
    void savepointsOfARunningJobAndRestoresAtOtherParallelisms(Mode mode) throws Exception {
        SavedState saved;
        try (Run run = job(mode).start(2, null)) {
            run.write(rows(0, 4)).save();
            saved = run.write(rows(4, 9)).save();
            run.write(rows(9, 11));
        }
        try (Run run = job(mode).start(3, saved)) {
            saved = run.write(rows(9, 13)).checkpoint();
        }
        assertIds(folder.toString(), 0, 13);
        DrivenJob last = job(mode);
        try (Run run = last.start(1, saved)) {
            run.write(rows(13, 15)).save();
            run.write(rows(15, 20)).finish();
            assertThat(run.gauge("lastCommitSequence")).isEqualTo(5);
            assertThat(run.gauge("lastCommitTime"))
                    .isCloseTo(System.currentTimeMillis(), within(60_000L));
            assertThat(run.gauge("lastCommitDuration")).isBetween(0L, 60_000L);
        }
        if (mode == Mode.WITHOUT_INTERVAL) {
            // Without checkpoints, the job restarts from the same savepoint.
            try (Run run = last.start(2, saved)) {
                run.write(rows(13, 20)).finish();
            }
        }
        assertIds(folder.toString(), 0, 20);
    }

    @ParameterizedTest
    @EnumSource(names = {"WITHOUT_INTERVAL", "CHECKPOINTED"})
    void aSavepointThatTheSinkHasGoneOnFromIsRefusedUnlessAllowed(Mode mode) throws Exception {
        List<SavedState> savepoints = new ArrayList<>();
        try (Run run = job(mode).start(1, null)) {
            savepoints.add(run.save());
            savepoints.add(run.write(rows(0, 3)).save());
            savepoints.add(run.write(rows(3, 6)).checkpoint());
        }
        try (Run run = job(mode).start(1, savepoints.get(2))) {
            run.write(rows(6, 9)).finish();
        }

        for (SavedState savepoint : savepoints) {
            assertThatThrownBy(() -> job(mode).start(1, savepoint))
                    .hasStackTraceContaining(STALE)
                    .hasStackTraceContaining(folder.toString());
        }
        assertIds(folder.toString(), 0, 9);

        try (Run run =
                new DrivenJob(
                                sink(
                                        folder.toString(),
                                        /* overwrite= */ false,
                                        /* allowStaleRestore= */ true),
                                mode)
                        .start(1, savepoints.get(1))) {
            run.write(rows(8, 10)).finish();
        }
        assertThat(ids(folder.toString()))
                .containsExactlyInAnyOrder(0L, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 8L, 9L);
    }

    @Test
    void ofTwoJobsThatGoOnFromOneSavepointOnlyOneCommits() throws Exception {
        SavedState saved = saveUncommitted(0, 3);
        try (Run first = job(Mode.CHECKPOINTED).start(1, saved);
                Run second = job(Mode.CHECKPOINTED).start(1, saved)) {
            first.write(rows(3, 6)).checkpoint();
            assertThatThrownBy(() -> second.write(rows(3, 7)).checkpoint())
                    .hasStackTraceContaining(STALE);
        }
        assertIds(folder.toString(), 0, 6);
    }

    @Test
    void aTableThatLacksEarlierCommitsIsRefused() throws Exception {
        SavedState saved;
        try (Run run = job(Mode.CHECKPOINTED).start(1, null)) {
            run.write(rows(0, 3)).checkpoint();
            saved = run.save();
        }
        FileUtils.cleanDirectory(folder.toFile());

        try (Run run = job(Mode.CHECKPOINTED).start(1, saved)) {
            assertThatThrownBy(() -> run.write(rows(3, 6)).checkpoint())
                    .hasStackTraceContaining("commits in between are missing");
        }
    }

    @Test
    void aTrimmedLogStillTellsAReplayFromACommitWhoseFilesAreGone() throws Exception {
        SavedState made = saveUncommitted(0, 3);
        job(Mode.CHECKPOINTED).start(1, made).close();
        List<File> before = List.of(requireNonNull(stagingArea(folder).toFile().listFiles()));
        SavedState lost = saveUncommitted(-3, 0);
        for (File staged : requireNonNull(stagingArea(folder).toFile().listFiles())) {
            if (!before.contains(staged)) {
                FileUtils.deleteFileOrDirectory(staged);
            }
        }
        try (Run other = job(Mode.CHECKPOINTED).start(1, null)) {
            for (int id = 3; id < 3 + MANY_COMMITS; id++) {
                other.write(rows(id, id + 1)).checkpoint();
            }
        }

        assertThatThrownBy(() -> job(Mode.CHECKPOINTED).start(1, lost))
                .hasMessageContaining(stagingArea(folder).toString())
                .hasMessageFindingMatch("is gone|not found");
        trimHistory(folder.toString());
        try (Run run = job(Mode.CHECKPOINTED).start(1, made)) {
            run.write(rows(3 + MANY_COMMITS, 110)).finish();
        }
        assertIds(folder.toString(), 0, 110);
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL_DISK", "OBJECT_STORE"})
    void twoWritersCommitSideBySideAndReadersSeeWholeCommits(TestStorage.Kind kind)
            throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(2);
        try (TestStorage storage = new TestStorage(folder, kind)) {
            String path = path(storage);
            DrivenJob.run(
                    sink(path, /* overwrite= */ false, /* allowStaleRestore= */ false), rows(0, 3));
            List<Future<?>> writers = new ArrayList<>();
            for (int first : List.of(3, 27)) {
                DrivenJob job =
                        new DrivenJob(
                                sink(path, /* overwrite= */ false, /* allowStaleRestore= */ false),
                                Mode.CHECKPOINTED);
                writers.add(
                        threads.submit(
                                () -> {
                                    try (Run run = job.start(2, null)) {
                                        for (int id = first; id < first + 24; id += 3) {
                                            run.write(rows(id, id + 3)).checkpoint();
                                        }
                                    }
                                    return null;
                                }));
            }
            while (!writers.stream().allMatch(Future::isDone)) {
                assertThat(ids(path).size() % 3).isZero();
            }
            for (Future<?> writer : writers) {
                writer.get();
            }
            assertIds(path, 0, 51);
        } finally {
            threads.shutdownNow();
        }
    }

    @Test
    void onAClusterWithoutAnIntervalSavepointsLoseNoRow(@TempDir Path savepoints) throws Exception {
        closeGate();
        JobClient first = gatedJob(2, new Configuration());
        saveAfter(first, savepoints);
        ROWS_LET_THROUGH.set(Integer.MAX_VALUE);
        first.getJobExecutionResult().get();
        assertIds(folder.toString(), 0, 100);

        FileUtils.cleanDirectory(folder.toFile());
        closeGate();
        JobClient cancelled = gatedJob(2, new Configuration());
        String savepoint = saveAfter(cancelled, savepoints);
        CompletableFuture<?> end = cancelled.getJobExecutionResult();
        cancelled.cancel().get();
        assertThatThrownBy(end::get).hasStackTraceContaining("cancelled");
        Configuration restore =
                new Configuration().set(StateRecoveryOptions.SAVEPOINT_PATH, savepoint);
        ROWS_LET_THROUGH.set(Integer.MAX_VALUE);
        gatedJob(3, restore).getJobExecutionResult().get();
        assertIds(folder.toString(), 0, 100);

        assertThatThrownBy(gatedJob(1, restore).getJobExecutionResult()::get)
                .hasStackTraceContaining(STALE);
        assertIds(folder.toString(), 0, 100);
    }

    @Test
    void aSpeculativeAttemptTakesASlowOnesPlace() throws Exception {
        StreamExecutionEnvironment env =
                StreamExecutionEnvironment.getExecutionEnvironment()
                        .setRuntimeMode(RuntimeExecutionMode.BATCH)
                        .setParallelism(3);
        env.fromSequence(0, 99)
                .map(new FirstAttemptStalls(), rowType())
                .sinkTo(
                        sink(
                                folder.toString(),
                                /* overwrite= */ false,
                                /* allowStaleRestore= */ false));

        env.execute();

        assertIds(folder.toString(), 0, 100);
    }

    /**
     * Causes the mishap at one change of a commit after another, each time in a new table, until a
     * commit ends uninterrupted. Returns the number of interrupted commits.
     */
    private int tryAtChanges(Mishap mishap, TestStorage.Kind kind, boolean overwrite, int stride)
            throws Exception {
        for (int tried = 0; ; tried++) {
            Path table = folder.resolve("table" + tried);
            Interruption interruption = new Interruption(mishap, tried * stride);
            try (TestStorage storage = new TestStorage(table, kind)) {
                tryOnce(interruption, storage, overwrite);
                if (mishap != Mishap.PAUSE_THEN_CRASH) {
                    assertIds(withoutOurFiles(table), 0, 20);
                }
            } catch (Exception | AssertionError e) {
                throw new AssertionError(mishap + " before: " + interruption.change, e);
            }
            if (interruption.change == null) {
                return tried;
            }
        }
    }

    /** A commit of the ids up to 7 is interrupted, and later ones add those up to 20. */
    private void tryOnce(Interruption interruption, TestStorage storage, boolean overwrite)
            throws Exception {
        String path = path(storage);
        List<RowData> before = overwrite ? rows(-14, 0) : rows(0, 2);
        List<RowData> added = rows(overwrite ? 0 : 2, 7);
        DrivenJob.run(sink(path, /* overwrite= */ false, /* allowStaleRestore= */ false), before);
        DrivenJob job =
                new DrivenJob(
                        sink(path, overwrite, /* allowStaleRestore= */ false),
                        overwrite ? Mode.BATCH : Mode.CHECKPOINTED);
        try (Run first = job.start(2, null)) {
            // The files are staged before the mishap, although a batch job takes no savepoint.
            SavedState saved = first.write(added).save();
            storage.beforeEachChange(interruption);
            interruption.start(overwrite ? first::finish : () -> first.complete(saved));
            assertThat(ids(path).stream().sorted().toList()).isIn(idsOf(before), idsOf(rows(0, 7)));

            if (interruption.mishap == Mishap.SECOND_WRITER) {
                DrivenJob.run(
                        sink(path, /* overwrite= */ false, /* allowStaleRestore= */ false),
                        rows(7, 14));
                assertThat(interruption.resume()).isNull();
                first.write(rows(14, 20)).finish();
            } else if (overwrite) {
                try (Run again = job.start(1, null)) {
                    again.write(added).finish();
                }
                DrivenJob.run(
                        sink(path, /* overwrite= */ false, /* allowStaleRestore= */ false),
                        rows(7, 14));
                interruption.resume();
                assertIds(path, 0, 14);
                DrivenJob.run(
                        sink(path, /* overwrite= */ false, /* allowStaleRestore= */ false),
                        rows(14, 20));
            } else {
                try (Run restored = job.start(3, saved)) {
                    restored.write(rows(7, 10)).checkpoint();
                    restored.write(rows(10, 14)).checkpoint();
                    interruption.resume();
                    assertIds(path, 0, 14);
                    restored.write(rows(14, 20)).finish();
                }
            }
            assertIds(path, 0, 20);
        }
    }

    /**
     * A copy of the table without Chunkwise's work folder, which is how other tools see the table.
     */
    private String withoutOurFiles(Path table) throws IOException {
        Path copy = table.resolveSibling(table.getFileName() + "-copy");
        try (Stream<Path> files = Files.walk(table)) {
            for (Path file : files.toList()) {
                if (!table.relativize(file).toString().matches("[._]chunkwise.*")) {
                    Files.copy(file, copy.resolve(table.relativize(file)));
                }
            }
        }
        return copy.toString();
    }

    private DrivenJob job(Mode mode) throws IOException {
        return new DrivenJob(
                sink(folder.toString(), /* overwrite= */ false, /* allowStaleRestore= */ false),
                mode);
    }

    private SavedState saveUncommitted(long from, long to) throws Exception {
        try (Run run = job(Mode.CHECKPOINTED).start(1, null)) {
            return run.write(rows(from, to)).save();
        }
    }

    private void assertIds(String path, long from, long to) throws Exception {
        assertThat(ids(path).stream().sorted().toList()).isEqualTo(idsOf(rows(from, to)));
    }

    private JobClient gatedJob(int parallelism, Configuration settings) throws Exception {
        StreamExecutionEnvironment env =
                StreamExecutionEnvironment.getExecutionEnvironment(settings)
                        .setParallelism(parallelism);
        env.fromSequence(0, 99)
                .setParallelism(1)
                .map(SinkContract::passGate, rowType())
                .setParallelism(1)
                .rebalance()
                .sinkTo(
                        sink(
                                folder.toString(),
                                /* overwrite= */ false,
                                /* allowStaleRestore= */ false));
        return env.executeAsync();
    }

    private static void closeGate() {
        ROWS_SEEN.set(0);
        ROWS_LET_THROUGH.set(40);
    }

    private static String saveAfter(JobClient job, Path savepoints) throws Exception {
        Eventually.holds("rows have been written", () -> ROWS_SEEN.get() > ROWS_LET_THROUGH.get());
        AtomicReference<String> savepoint = new AtomicReference<>();
        // A savepoint is refused until all tasks run.
        Eventually.holds(
                "a savepoint is taken",
                () ->
                        job.triggerSavepoint(
                                        savepoints.toUri().toString(),
                                        SavepointFormatType.CANONICAL)
                                .handle(
                                        (path, refusal) ->
                                                savepoint.compareAndSet(null, path)
                                                        && refusal == null)
                                .get());
        return requireNonNull(savepoint.get());
    }

    /** Beyond the gate rows only trickle, so that a savepoint's barrier gets through. */
    private static RowData passGate(long id) throws InterruptedException {
        if (ROWS_SEEN.incrementAndGet() > ROWS_LET_THROUGH.get()) {
            Thread.sleep(200);
        }
        return GenericRowData.of(id);
    }

    private static InternalTypeInfo<RowData> rowType() {
        return InternalTypeInfo.ofFields(new BigIntType());
    }

    private static List<RowData> rows(long from, long to) {
        return LongStream.range(from, to).<RowData>mapToObj(GenericRowData::of).toList();
    }

    private static List<Long> idsOf(List<RowData> rows) {
        return rows.stream().map(row -> row.getLong(0)).toList();
    }

    /** The job ends only if a second attempt is made of the task that meets one id. */
    private static final class FirstAttemptStalls extends RichMapFunction<Long, RowData> {
        private static final long serialVersionUID = 1L;

        @Override
        public RowData map(Long id) throws InterruptedException {
            if (id == 20 && getRuntimeContext().getTaskInfo().getAttemptNumber() == 0) {
                new CountDownLatch(1).await();
            }
            return GenericRowData.of(id);
        }
    }

    /**
     * Runs a commit on a thread of its own, and causes the mishap just before one of its changes to
     * the storage.
     */
    static final class Interruption implements TestStorage.Hook {

        final Mishap mishap;
        volatile @Nullable String change;

        private final AtomicInteger changesLeft;
        private final CompletableFuture<Void> reached = new CompletableFuture<>();
        private final CompletableFuture<Void> resumed = new CompletableFuture<>();
        private final CompletableFuture<Optional<Throwable>> ended = new CompletableFuture<>();
        private volatile boolean dead;

        Interruption(Mishap mishap, int changesBefore) {
            this.mishap = mishap;
            this.changesLeft = new AtomicInteger(changesBefore);
        }

        /** Returns once the commit has paused, crashed or ended. */
        void start(RunnableWithException commit) {
            new Thread(
                            () -> {
                                Throwable failure = null;
                                try {
                                    commit.run();
                                } catch (Throwable e) {
                                    failure = e;
                                }
                                dead = false;
                                changesLeft.set(-1);
                                ended.complete(Optional.ofNullable(failure));
                            })
                    .start();
            CompletableFuture.anyOf(reached, ended).join();
            if (change == null) {
                assertThat(ended.join()).isEmpty();
            }
        }

        /** Lets the commit run to its end, and returns its failure, if any. */
        @Nullable Throwable resume() {
            resumed.complete(null);
            return ended.join().orElse(null);
        }

        @Override
        public void before(String next) throws IOException {
            if (changesLeft.getAndDecrement() == 0) {
                change = next;
                if (mishap == Mishap.CRASH) {
                    dead = true;
                } else {
                    reached.complete(null);
                    resumed.join();
                    dead = mishap == Mishap.PAUSE_THEN_CRASH;
                    return;
                }
            }
            if (dead) {
                throw new IOException("injected");
            }
        }
    }
}
