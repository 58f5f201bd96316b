package io.chunkwise.ndarray.sink;

import io.chunkwise.testing.Eventually;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;
import io.chunkwise.testing.TestStorage;

import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.test.junit5.MiniClusterExtension;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.File;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

import static io.chunkwise.ndarray.TestStore.table;
import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Batch jobs that are cancelled, or that Flink runs again after their commit. */
@Timeout(120)
class InterruptedBatchITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final String KEY = ", PRIMARY KEY (t) NOT ENFORCED";
    private static final String NEW_ROWS = " VALUES (4, 4), (5, 5), (6, 6), (7, 7)";
    private static final Set<String> FAILED = ConcurrentHashMap.newKeySet();

    @TempDir Path folder;

    private final Sql sql = Sql.batch().set("parallelism.default", "1");

    /** Fails once, when all the stores below a folder have their second commit. */
    public static final class FailAfterCommits extends ScalarFunction {

        private static final long serialVersionUID = 1L;

        public Integer eval(String parent) throws Exception {
            for (File store : requireNonNull(new File(parent).listFiles())) {
                Eventually.holds(
                        "a commit", () -> new File(store, ".chunkwise/log/2.done").exists());
            }
            checkState(!FAILED.add(parent), "injected");
            return 0;
        }

        @Override
        public boolean isDeterministic() {
            return false;
        }
    }

    @ParameterizedTest
    @CsvSource({
        "INTO, false, put .chunkwise/staged, 3",
        "INTO, false, copy v/c, 7",
        "OVERWRITE, true, put .chunkwise/staged, 3",
        "OVERWRITE, true, copy v/c, 4"
    })
    void aCancelledJobLeavesAWholeCommitAndCanBeRunAgain(
            String verb, boolean grid, String step, int rowsLeft) throws Exception {
        try (TestStorage store = TestStorage.objects(folder)) {
            create("s", grid, store.path());
            sql.execute("INSERT INTO s VALUES (1, 1), (2, 2), (3, 3)");
            CountDownLatch reached = new CountDownLatch(1);
            store.beforeEachChange(
                    change -> {
                        if (change.startsWith(step) && reached.getCount() > 0) {
                            reached.countDown();
                            stall();
                        }
                    });
            String insert = "INSERT " + verb + " s" + NEW_ROWS;
            JobClient job = sql.tables().executeSql(insert).getJobClient().orElseThrow();
            reached.await();
            CompletableFuture<?> end = job.getJobExecutionResult();
            job.cancel().get();
            assertThatThrownBy(end::get).hasStackTraceContaining("Job was cancelled");

            assertThat(values("s")).hasSize(rowsLeft).doesNotHaveDuplicates();
            sql.execute(insert);
            assertThat(values("s"))
                    .containsExactlyInAnyOrderElementsOf(IdTable.range(grid ? 4 : 1, 8));
            assertThat(folder.resolve(".chunkwise/staged")).isEmptyDirectory();
        }
    }

    @Test
    void aJobThatRestartsAfterItsCommitsWritesNothingTwice() {
        create("appended", /* grid= */ false, folder.resolve("appended"));
        create("grown", /* grid= */ true, folder.resolve("grown"));
        create("replaced", /* grid= */ true, folder.resolve("replaced"));
        sql.execute(
                """
                EXECUTE STATEMENT SET BEGIN
                INSERT INTO appended VALUES (3, 3); INSERT INTO grown VALUES (3, 3); INSERT INTO replaced VALUES (3, 3);
                END""");
        sql.tables().createTemporaryFunction("fail", FailAfterCommits.class);
        sql.set("taskmanager.numberOfTaskSlots", "2")
                .set("jobmanager.execution.failover-strategy", "full")
                .set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.delay", "0 s")
                .execute("CREATE TABLE nowhere (v INT) WITH ('connector' = 'blackhole')")
                .execute(
                        """
                        EXECUTE STATEMENT SET BEGIN
                        INSERT INTO appended VALUES (4, 4);
                        INSERT INTO grown VALUES (5, 5);
                        INSERT OVERWRITE replaced VALUES (3, 4);
                        INSERT INTO nowhere SELECT fail('%s');
                        END"""
                                .formatted(folder));
        assertThat(FAILED).contains(folder.toString());
        assertThat(values("appended")).containsExactlyInAnyOrder(3L, 4L);
        assertThat(values("grown")).containsExactlyInAnyOrder(3L, 5L);
        assertThat(values("replaced")).containsExactly(4L);
        assertThat(folder.resolve("replaced/.chunkwise/log/3.json")).doesNotExist();
    }

    private void create(String name, boolean grid, Object path) {
        sql.execute(table(name, "t INT, v BIGINT" + (grid ? KEY : ""), path, "sink.chunks=2"));
    }

    private List<Long> values(String table) {
        return sql.rows("SELECT v FROM " + table).stream()
                .map(row -> row.<Long>getFieldAs(0))
                .toList();
    }

    /** A request that hangs until its thread is interrupted. */
    private static void stall() throws InterruptedIOException {
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
    }
}
