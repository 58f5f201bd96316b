package io.chunkwise.ndarray.table;

import io.chunkwise.core.filter.Order;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.TestStore;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.filter.Condition;
import io.chunkwise.ndarray.filter.Literal;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.schema.TableBinding;
import io.chunkwise.ndarray.source.NdArraySource;
import io.chunkwise.ndarray.source.reader.ReaderSettings;
import io.chunkwise.testing.ObservedFiles;
import io.chunkwise.testing.SourceDriver;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

import static io.chunkwise.ndarray.TestStore.table;
import static org.assertj.core.api.Assertions.assertThat;

/** Counts the chunks that queries open. */
class PushDownITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    @TempDir static Path folder;
    private final ObservedFiles files = ObservedFiles.in(folder);
    private final Sql sql =
            Sql.batch()
                    .execute(
                            table(
                                    "t",
                                    "`time` TIMESTAMP(3), `time.month` INT, lat FLOAT, x INT, v INT, other INT",
                                    files.path()))
                    .execute(table("ltz", "`time` TIMESTAMP_LTZ(3), v INT", files.path()));

    /** 4 x 4 x 4 chunks; latitude descends, and x has no coordinate. */
    @BeforeAll
    static void writeStore() throws IOException {
        TestStore store = new TestStore(folder);
        store.array("time", "time", "<i4", 60)
                .attribute("units", "days since 2020-04-01")
                .write(at -> at[0]);
        store.array("lat", "lat", "<f4", 20).write(at -> 50.1 - at[0]);
        for (String name : List.of("v", "other")) {
            store.array(name, "time lat x", "<i4", 60, 20, 40).chunks(15, 5, 10).write(at -> 1);
        }
    }

    @AfterEach
    void stopObserving() {
        files.close();
    }

    private List<String> chunksOpened() {
        return files.opened().stream().filter(file -> file.matches("(v|other)/\\d.*")).toList();
    }

    @Test
    void aPointSeriesOpensOnlyTheChunksThatHoldIt() {
        assertThat(sql.rows("SELECT `time`, v FROM t WHERE lat = CAST(40.1 AS FLOAT) AND x = 39"))
                .hasSize(60);
        assertThat(chunksOpened())
                .containsExactlyInAnyOrder("v/0.2.3", "v/1.2.3", "v/2.2.3", "v/3.2.3");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "t | lat BETWEEN 46 AND 60 | 12000 | 16",
                "t | x IN (0, 9, 35) | 3600 | 32",
                "t | x > 9 AND NOT (x >= 20) | 12000 | 16",
                "t | x < 10 OR lat > 46 | 21000 | 28",
                "t | (x = 1 AND lat > 50) OR (x = 31 AND lat < 32) | 120 | 8",
                "t | `time.month` = 5 AND v > 0 | 24000 | 32",
                "t | `time` = '2020-04-16 00:00:00' | 800 | 16",
                "t | `time` >= '2020-05-16' | 12000 | 16",
                "t | CAST(`time` AS DATE) < DATE '2020-04-16' | 12000 | 16",
                "ltz | `time` < TIMESTAMP '2020-04-16 00:00:00' | 12000 | 16",
                "t | lat IS NULL OR x > 99 | 0 | 0"
            })
    void filtersRuleOutChunks(String table, String filter, int rows, int chunks) {
        assertThat(sql.row("SELECT COUNT(v) FROM " + table + " WHERE " + filter))
                .isEqualTo(Row.of((long) rows));
        assertThat(chunksOpened()).hasSize(chunks);
    }

    @Test
    void aLimitOpensOnlyWhatItNeedsAndACountNothing() {
        assertThat(sql.rows("SELECT v FROM t LIMIT 800")).hasSize(800);
        assertThat(chunksOpened()).hasSize(2);
        assertThat(sql.row("SELECT COUNT(*) FROM t")).isEqualTo(Row.of(48_000L));
        assertThat(chunksOpened()).hasSize(2);
    }

    @Test
    void thePlannerKnowsTheRowCount() {
        assertThat(sql.tables().explainSql("SELECT v FROM t", ExplainDetail.ESTIMATED_COST))
                .contains("rowcount = 48000.0");
    }

    @Test
    void metricsCountTheChunksReadAndSkipped() throws Exception {
        Condition firstOfX =
                new Condition.Comparison(
                        "x",
                        new Literal.Numeric(BigDecimal.TEN, 10, Literal.Precision.EXACT),
                        Set.of(Order.BELOW));
        RowType columns =
                (RowType)
                        DataTypes.ROW(
                                        DataTypes.FIELD("x", DataTypes.INT()),
                                        DataTypes.FIELD("v", DataTypes.INT()))
                                .getLogicalType();
        NdArraySource source =
                new NdArraySource(
                        new Location(Storage.parse(files.path()), ""),
                        /* oneDataset= */ true,
                        ScanSpec.of(new TableBinding("", columns, List.of(), false))
                                .withCondition(firstOfX),
                        new ReaderSettings(1 << 20, 2),
                        null,
                        null);
        try (var driver = SourceDriver.start(source, 1, row -> row.getInt(0))) {
            assertThat(driver.finishAll()).hasSize(12_000);
            assertThat(driver.reader(0).gauge("chunksRead")).isEqualTo(16);
            assertThat(driver.reader(0).gauge("chunksSkipped")).isEqualTo(48);
        }
    }

    @Test
    void aShardIsReadByRanges() {
        try (ObservedFiles shards =
                ObservedFiles.in(TestStore.fixture("codecs-v3.zarr/index_first"))) {
            sql.execute(table("s", "dim_1 INT, dim_2 INT, index_first INT", shards.path()));
            assertThat(sql.rows("SELECT index_first FROM s WHERE dim_1 = 0 AND dim_2 = 3"))
                    .containsExactly(Row.of(10), Row.of(49), Row.of(88));
            long metadataBytes =
                    shards.opened().stream().filter("zarr.json"::equals).count()
                            * TestStore.fixture("codecs-v3.zarr/index_first/zarr.json")
                                    .toFile()
                                    .length();
            int indexBytes = 8 * 16 + 4;
            int chunkBytes = 3 * 2 * 2 * 4;
            assertThat(shards.bytesRead() - metadataBytes).isEqualTo(indexBytes + chunkBytes);
        }
    }
}
