package io.chunkwise.ndarray.table;

import io.chunkwise.ndarray.RecordFile;
import io.chunkwise.ndarray.TestStore;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.chunkwise.ndarray.TestStore.table;
import static org.apache.flink.util.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;

/** Streaming jobs over data that arrives while they run. */
@Timeout(40)
class StreamingITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final String COLUMNS =
            "`time` TIMESTAMP(3), v INT, WATERMARK FOR `time` AS `time`";

    private static final String[] WATCHED = {
        "source.monitor-interval=20ms", "source.settle-time=50ms"
    };
    private static final AtomicBoolean FAIL_NOW = new AtomicBoolean();

    @TempDir Path folder;

    private static String windows(String table) {
        return "SELECT '"
                + table
                + "', window_start, COUNT(*), SUM(v) FROM TUMBLE(TABLE "
                + table
                + ", DESCRIPTOR(`time`), INTERVAL '6' HOUR) GROUP BY window_start, window_end";
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void windowsEqualTheBatchAnswer(int parallelism) throws Exception {
        // Time is the last dimension of the tiles, so that the natural order returns to the start.
        TestStore tiles = new TestStore(folder.resolve("tiles"));
        tiles.array("time", "time", "<i4", 50)
                .attribute("units", "hours since 1970-01-01")
                .write(at -> at[0]);
        tiles.array("v", "y x time", "<i4", 4, 4, 50)
                .chunks(2, 2, 10)
                .write(at -> at[0] + at[1] + at[2]);
        Files.createDirectory(folder.resolve("files"));
        for (int first = 0; first < 48; first++) {
            Files.write(
                    folder.resolve("files/" + first * 37 % 101 + ".nc"), RecordFile.of(first, 3));
        }
        // One block, so that all readers but one never have work.
        Files.write(folder.resolve("lone"), RecordFile.of(0, 50));
        List<String> names = List.of("tiles", "files", "lone");
        Sql batch = Sql.batch().set("parallelism.default", "1");
        Sql bounded = Sql.streaming().set("parallelism.default", Integer.toString(parallelism));
        Sql watched = Sql.streaming().set("parallelism.default", Integer.toString(parallelism));
        for (String name : names) {
            batch.execute(table(name, COLUMNS, folder.resolve(name)));
            bounded.execute(table(name, COLUMNS, folder.resolve(name)));
            watched.execute(table(name, COLUMNS, folder.resolve(name), WATCHED));
        }
        String query =
                names.stream()
                        .map(StreamingITCase::windows)
                        .collect(Collectors.joining(" UNION ALL "));
        List<Row> all = batch.rows(query);
        List<Row> closed =
                all.stream()
                        .filter(row -> row.<LocalDateTime>getFieldAs(1).getDayOfMonth() < 3)
                        .toList();

        assertThat(closed).hasSize(3 * 8);
        assertThat(watched.explain(query)).contains("watermark=[time]");
        assertThat(bounded.rows(query)).containsExactlyInAnyOrderElementsOf(all);
        try (CloseableIterator<Row> rows = watched.tables().executeSql(query).collect()) {
            assertThat(Stream.generate(rows::next).limit(closed.size()).toList())
                    .containsExactlyInAnyOrderElementsOf(closed);
        }
    }

    @Test
    void aJobThatFailsWhileFilesArriveAndAStoreGrowsYieldsEachRowOnce() throws Exception {
        Sql sql =
                Sql.streaming()
                        .set("parallelism.default", "2")
                        .set("execution.checkpointing.interval", "50ms")
                        .set("restart-strategy.type", "fixed-delay")
                        .set("restart-strategy.fixed-delay.attempts", "10")
                        .set("restart-strategy.fixed-delay.delay", "50ms")
                        .execute(table("t", "v INT", folder, WATCHED));
        sql.tables().createTemporaryFunction("fragile", Fragile.class);
        TestStore store = new TestStore(folder.resolve("growing.zarr"));
        List<Integer> expected = new ArrayList<>();
        List<Integer> seen = new ArrayList<>();
        try (CloseableIterator<Row> rows =
                sql.tables().executeSql("SELECT fragile(v) FROM t").collect()) {
            for (int round = 1; round <= 5; round++) {
                FAIL_NOW.set(round % 2 == 0);
                int steps = round * 7;
                store.array("v", "time", "<i4", steps)
                        .chunks(5)
                        .write(at -> at[0] < steps ? at[0] : -1);
                IntStream.range(steps - 7, steps).forEach(expected::add);
                for (int first = round * 100; first < round * 100 + 20; first += 2) {
                    Files.write(folder.resolve(first + ".nc"), RecordFile.of(first, 2));
                    expected.addAll(List.of(first, first + 1));
                }
                while (seen.size() < expected.size()) {
                    seen.add(rows.next().getFieldAs(0));
                }
                assertThat(FAIL_NOW).as("a failure is still due").isFalse();
            }
        }
        assertThat(seen).containsExactlyInAnyOrderElementsOf(expected);
    }

    /** Fails once each time that it is told to, amid a round's rows. */
    public static final class Fragile extends ScalarFunction {
        private static final long serialVersionUID = 1L;

        public Integer eval(Integer value) {
            checkState(value % 100 != 11 || !FAIL_NOW.getAndSet(false), "a planned failure");
            return value;
        }
    }
}
