package io.chunkwise.ndarray.sink;

import io.chunkwise.testing.Project;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.test.junit5.MiniClusterExtension;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;

import static io.chunkwise.ndarray.TestStore.table;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Stores that xarray wrote are extended, and xarray finds what it would have written itself. */
@Tag(Project.CONFORMANCE)
class XarrayStoresITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final String WEATHER =
            """
            `time` TIMESTAMP(3), lat DOUBLE, lon DOUBLE, t2m DOUBLE, packed DOUBLE, flipped DOUBLE, `count` BIGINT,
            land BOOLEAN, source STRING, time_bnds ARRAY<TIMESTAMP(3)>, PRIMARY KEY (`time`, lat, lon) NOT ENFORCED""";
    private static final String MODEL =
            """
            `time` STRING, cell INT, zstd INT, gzip INT, zlib INT, lz4 INT, `raw` INT, bits BIGINT, delta DOUBLE,
            fortran DOUBLE, PRIMARY KEY (`time`, cell) NOT ENFORCED""";
    private static final String SAMPLES =
            "`time` DATE, label STRING, code STRING, embedding ARRAY<FLOAT>";

    @TempDir Path folder;

    private final Sql sql = Sql.batch().set("parallelism.default", "2");

    @Test
    void growAsIfXarrayHadWrittenAllAndRefuseWhatTheyCannotHold() throws Exception {
        xarray("make");
        create("weather", WEATHER, "fields.time_bnds.length=2");
        create("model", MODEL);
        create("samples", SAMPLES, "fields.embedding.length=10", "sink.parallelism=1");
        String later = " FROM weather_all WHERE `time` > TIMESTAMP '2020-01-02 00:00:00'";
        assertFails(
                "INSERT INTO weather SELECT *" + later + " AND (lat > 0 OR lon > 0)",
                "lat = 0.0, lon = 0.0, but 'count' has no fill value");
        assertFails(
                "INSERT INTO weather SELECT `time`, lat, lon, t2m, packed, flipped, `count`, NOT land, source, time_bnds"
                        + later,
                "but a row differs from the store");

        sql.execute(
                """
                EXECUTE STATEMENT SET BEGIN
                INSERT INTO weather SELECT * %s;
                INSERT INTO model SELECT * FROM model_all WHERE `time` > '2000-02-28T00:00:00';
                INSERT INTO samples SELECT * FROM samples_all WHERE `time` > DATE '2021-03-05' ORDER BY `time` LIMIT 9;
                END"""
                        .formatted(later));
        xarray("check");
    }

    private void create(String name, String columns, String... options) {
        sql.execute(table(name, columns, folder.resolve(name), options))
                .execute(table(name + "_all", columns, folder.resolve(name + ".all")));
    }

    private void assertFails(String statement, String message) {
        assertThatThrownBy(() -> sql.execute(statement)).hasStackTraceContaining(message);
    }

    private void xarray(String action) throws Exception {
        IndependentReader.run("/usr/bin/python3", "xarray_stores.py", List.of(action, folder));
    }
}
