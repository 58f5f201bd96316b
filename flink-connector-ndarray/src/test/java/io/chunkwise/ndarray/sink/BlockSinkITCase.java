package io.chunkwise.ndarray.sink;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.TestStore;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.testing.ObservedFiles;
import io.chunkwise.testing.Seeds;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import static io.chunkwise.ndarray.TestStore.table;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** What goes from array scans into the Zarr sink: blocks, and metadata. */
class BlockSinkITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final String COLUMNS = "t DOUBLE, y DOUBLE, x DOUBLE, v FLOAT";
    private static final String ON_BLOCKS = "Write chunks from blocks";

    private static final List<String> QUERIES =
            List.of(
                    "SELECT t, y, x, v FROM %1$s",
                    "SELECT t, -y, x, v * 2 FROM %1$s WHERE x <> 2 AND t > 0",
                    "SELECT t, y, x, v FROM %1$s WHERE v > 80 AND y < 9",
                    "SELECT a.t, a.y, a.x, a.v - b.v FROM %1$s a JOIN %2$s b ON a.t = b.t AND a.y = b.y AND a.x = b.x",
                    "SELECT a.t, a.y, a.x, b.v FROM %1$s a LEFT JOIN %2$s b ON a.t = b.t AND a.y = b.y AND a.x = b.x WHERE a.v < 50",
                    "SELECT t, x, y, v FROM %1$s",
                    "SELECT FLOOR(t / 3), y, x, AVG(v) FROM %1$s WHERE t > 0 GROUP BY FLOOR(t / 3), y, x",
                    "SELECT t, y, MOD(CAST(x AS INT), 2) * 1E0, MAX(v) - COUNT(v) FROM %1$s WHERE v > 70 GROUP BY t, y, MOD(CAST(x AS INT), 2) * 1E0");

    @TempDir Path folder;

    private final Sql sql = Sql.batch().set("parallelism.default", "2");

    static IntStream seeds() {
        return Seeds.stream(QUERIES.size());
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void blocksAndRowsWriteEqualStoresAcrossAFailure(int seed) throws IOException {
        Random random = new Random(seed);
        String query = QUERIES.get(seed % QUERIES.size());
        randomStore(folder.resolve("a.zarr"), random);
        randomStore(folder.resolve("b.zarr"), random);
        String sink =
                COLUMNS
                        + (random.nextBoolean()
                                ? ", PRIMARY KEY (t, y, x) NOT ENFORCED"
                                : ", PRIMARY KEY (x, t, y) NOT ENFORCED");
        String chunks =
                "sink.chunks="
                        + random.ints(3, 1, query.contains("GROUP BY") ? 4 : 8)
                                .mapToObj(Integer::toString)
                                .collect(joining(","));
        String budget = "sink.memory-budget=" + (random.nextBoolean() ? "1kb" : "64mb");

        try (ObservedFiles files = ObservedFiles.in(folder)) {
            sql.set("restart-strategy.type", "fixed-delay")
                    .set("restart-strategy.fixed-delay.delay", "10 ms");
            for (String name : List.of("a", "b")) {
                sql.execute(table(name, COLUMNS, files.path() + "/" + name + ".zarr"))
                        .execute(
                                table(
                                        name + "_rows",
                                        COLUMNS,
                                        folder.resolve(name + ".zarr"),
                                        "scan.push-down=false"));
            }
            sql.execute(
                            table(
                                    "by_blocks",
                                    sink,
                                    folder.resolve("blocks.zarr"),
                                    chunks,
                                    budget,
                                    "sink.parallelism=2"))
                    .execute(table("by_rows", sink, folder.resolve("rows.zarr"), chunks));
            String onBlocks = "INSERT INTO by_blocks " + query.formatted("a", "b");
            String byRows = "INSERT INTO by_rows " + query.formatted("a_rows", "b_rows");
            assertThat(jobOf(onBlocks)).contains(ON_BLOCKS);
            assertThat(jobOf(byRows)).doesNotContain(ON_BLOCKS);
            AtomicInteger untilFailure = new AtomicInteger(2);
            files.onOpen(
                    file -> {
                        if (file.matches(".*a\\.zarr/v/\\d.*")
                                && Thread.currentThread().getName().contains("blocks.zarr")
                                && untilFailure.decrementAndGet() == 0) {
                            throw new IOException("The test fails this read.");
                        }
                    });
            sql.execute(onBlocks).execute(byRows);
            assertThat(untilFailure).as("reads after the failure").hasValueLessThan(0);
        }
        assertEqualStores();
    }

    @Test
    void blocksOfACollectionExtendAGridAsRowsDo() throws IOException {
        for (int part = 0; part < 3; part++) {
            int start = 5 * part;
            TestStore store = new TestStore(folder.resolve("parts/" + part + ".zarr"));
            store.coordinate("t", 5, t -> (double) (start + t));
            store.coordinate("y", 4, y -> (double) -y);
            store.array("v", "t y", "<f4", 5, 4)
                    .chunks(2, 3)
                    .write(at -> (double) (10 * (start + at[0]) + at[1]));
        }
        String columns = "t DOUBLE, y DOUBLE, v FLOAT";
        for (String way : List.of("blocks", "rows")) {
            sql.execute(
                            table(
                                    "parts_" + way,
                                    columns,
                                    folder.resolve("parts"),
                                    "scan.push-down=" + way.equals("blocks")))
                    .execute(
                            table(
                                    "by_" + way,
                                    columns + ", PRIMARY KEY (t, y) NOT ENFORCED",
                                    folder.resolve(way + ".zarr"),
                                    "sink.chunks=t=4"))
                    .execute(
                            "INSERT INTO by_%1$s SELECT * FROM parts_%1$s WHERE t < 7"
                                    .formatted(way));
            String extension =
                    "INSERT INTO by_%1$s SELECT * FROM parts_%1$s WHERE v >= 70".formatted(way);
            assertThat(jobOf(extension).contains(ON_BLOCKS)).isEqualTo(way.equals("blocks"));
            sql.execute(extension);
        }
        assertThat(sql.row("SELECT COUNT(v), MAX(v) FROM by_blocks")).isEqualTo(Row.of(60L, 143f));
        assertEqualStores();
    }

    @Test
    void anAggregateOverFilesAndADimensionIsTheSameFromBlocksAsFromRows() throws IOException {
        Random random = new Random(0);
        for (String name : List.of("a", "b", "c")) {
            randomStore(folder.resolve("parts/" + name + ".zarr"), random);
        }
        String insert =
                "INSERT INTO by_%1$s SELECT y, x, SUM(v), COUNT(*), ROUND(STDDEV_SAMP(CAST(v AS DOUBLE)), 6) FROM parts_%1$s WHERE v < 15 GROUP BY x, y";
        for (String way : List.of("blocks", "rows")) {
            // The budget has room for only a few groups at a time.
            sql.execute(
                            table(
                                    "parts_" + way,
                                    COLUMNS,
                                    folder.resolve("parts"),
                                    "scan.push-down=" + way.equals("blocks"),
                                    "scan.memory-budget=1kb"))
                    .execute(
                            table(
                                    "by_" + way,
                                    "y DOUBLE, x DOUBLE, total FLOAT, cells BIGINT, spread DOUBLE, PRIMARY KEY (y, x) NOT ENFORCED",
                                    folder.resolve(way + ".zarr"),
                                    "sink.chunks=4,5"));
            assertThat(jobOf(insert.formatted(way)).contains(ON_BLOCKS))
                    .isEqualTo(way.equals("blocks"));
            sql.execute(insert.formatted(way));
        }
        assertEqualStores();
    }

    @Test
    void metadataComesAlongAndOptionsOverrideIt() throws IOException {
        TestStore source = new TestStore(folder.resolve("model.zarr"));
        source.array("time", "time", "<f8", 2)
                .attribute("units", "days since 2004-02-29")
                .attribute("calendar", "360_day")
                .write(at -> (double) at[0]);
        source.array("y", "y", "<f8", 3)
                .attribute("units", "m")
                .write(at -> (double) (30 - 10 * at[0]));
        source.coordinate("x", 2, x -> (double) x);
        source.array("crs", "one", "<i4", 1).attribute("srid", "EPSG:32617").write(at -> 0);
        source.array("v", "time y x", "<f4", 2, 3, 2)
                .attribute("units", "K")
                .attribute("long_name", "warmth")
                .attribute("levels", List.of(1, 2))
                .attribute("grid_mapping", "crs")
                .write(at -> (double) at[1]);
        Path target = folder.resolve("copy.zarr");
        sql.execute(
                        table(
                                "model",
                                "`time` STRING NOT NULL, y DOUBLE NOT NULL, x DOUBLE NOT NULL, v FLOAT",
                                folder.resolve("model.zarr")))
                .execute(
                        "CREATE TABLE copy (PRIMARY KEY (`time`, y, x) NOT ENFORCED) WITH ('connector' = 'ndarray', 'path' = '"
                                + target
                                + "', 'fields.w.attr.long_name' = 'heat', 'fields.x.order' = 'descending') AS SELECT `time`, y, x, v AS w, SQRT(v - 1) AS root FROM model");

        Dataset copy = Datasets.open(new Storage(), Storage.parse(target.toString()), "");
        assertThat(attributes(copy, "w"))
                .containsEntry("units", "K")
                .containsEntry("long_name", "heat")
                .containsEntry("levels", List.of(1, 2));
        assertThat(attributes(copy, "root")).containsOnlyKeys("grid_mapping", "_CRS");
        assertThat(attributes(copy, "crs")).containsEntry("srid", "EPSG:32617");
        assertThat(attributes(copy, "time")).containsEntry("calendar", "360_day");
        assertThat(sql.rows("SELECT y, x, root FROM copy WHERE `time` = '2004-02-30 00:00:00'"))
                .containsExactly(
                        Row.of(30.0, 1.0, null),
                        Row.of(30.0, 0.0, null),
                        Row.of(20.0, 1.0, 0.0),
                        Row.of(20.0, 0.0, 0.0),
                        Row.of(10.0, 1.0, 1.0),
                        Row.of(10.0, 0.0, 1.0));
    }

    @Test
    void aCompiledPlanKeepsTheMetadataOfAnAggregate() throws Exception {
        randomStore(folder.resolve("a.zarr"), new Random(0));
        Path target = folder.resolve("means.zarr");
        sql.execute(table("a", COLUMNS, folder.resolve("a.zarr")).replace("TEMPORARY ", ""))
                .execute(
                        table("means", "y DOUBLE, v FLOAT, PRIMARY KEY (y) NOT ENFORCED", target)
                                .replace("TEMPORARY ", ""));
        String plan =
                sql.tables()
                        .compilePlanSql("INSERT INTO means SELECT y, MAX(v) FROM a GROUP BY y")
                        .asJsonString();
        sql.tables().executePlan(PlanReference.fromJsonString(plan)).await();
        assertThat(
                        attributes(
                                Datasets.open(new Storage(), Storage.parse(target.toString()), ""),
                                "y"))
                .containsEntry("units", "m");
    }

    @Test
    void refusesTheNameOfAnotherFormat() {
        Path target = folder.resolve("out.nc");
        sql.execute(table("wrong", "y INT, v INT, PRIMARY KEY (y) NOT ENFORCED", target));
        assertThatThrownBy(() -> sql.execute("INSERT INTO wrong VALUES (1, 2)"))
                .hasStackTraceContaining("this is the name of another format");
        assertThat(target).doesNotExist();
    }

    private String jobOf(String insert) {
        return sql.tables().explainSql(insert, ExplainDetail.JSON_EXECUTION_PLAN);
    }

    private void assertEqualStores() throws IOException {
        assertThat(folder.resolve("blocks.zarr/zarr.json"))
                .hasSameTextualContentAs(folder.resolve("rows.zarr/zarr.json"));
        // One reader gives the cells in the order in which they are stored.
        sql.set("parallelism.default", "1");
        assertThat(sql.rows("SELECT * FROM by_blocks"))
                .isNotEmpty()
                .isEqualTo(sql.rows("SELECT * FROM by_rows"));
    }

    private static Map<String, Object> attributes(Dataset dataset, String variable) {
        return dataset.variable(variable).orElseThrow().attributes().values();
    }

    private static void randomStore(Path path, Random random) throws IOException {
        TestStore store = new TestStore(path);
        long[] shape = random.longs(3, 6, 11).toArray();
        boolean falls = random.nextBoolean();
        long turn = random.nextInt(3);
        store.coordinate("t", shape[0], t -> (double) t);
        store.array("y", "y", "<f8", shape[1])
                .attribute("units", "m")
                .write(at -> (double) (falls ? shape[1] - at[0] : at[0] + 1));
        store.coordinate("x", shape[2], x -> (double) ((x + turn) % shape[2]));
        store.array("v", "t y x", "<f4", shape)
                .chunks(random.ints(3, 2, 5).toArray())
                .write(at -> random.nextInt(10) == 0 ? Double.NaN : random.nextInt(100));
    }
}
