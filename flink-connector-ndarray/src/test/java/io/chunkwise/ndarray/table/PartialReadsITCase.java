package io.chunkwise.ndarray.table;

import io.chunkwise.ndarray.format.FormatFixtures;
import io.chunkwise.ndarray.grid.BlockShapes;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.testing.Command;
import io.chunkwise.testing.ObservedFiles;
import io.chunkwise.testing.Project;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static io.chunkwise.ndarray.TestStore.table;
import static org.assertj.core.api.Assertions.assertThat;

/** Counts the bytes that queries read of large files. */
@Tag(Project.CONFORMANCE)
class PartialReadsITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final int SIDE = 2048;
    private static final long TILE_BYTES = 128 * 128 * 2 * Integer.BYTES;

    @TempDir static Path folder;
    private final ObservedFiles files = ObservedFiles.in(folder);

    @BeforeAll
    static void writeFiles() throws Exception {
        Command.run(
                        folder,
                        Map.of(),
                        "/usr/bin/python3",
                        FormatFixtures.file("make_scans.py").toString(),
                        ".")
                .output();
    }

    @AfterEach
    void stopObserving() {
        files.close();
    }

    @ParameterizedTest
    @CsvSource({"upright.tif, 1, 0, 0, -1", "rotated.tif, 0.8, 0.6, 0.6, -0.8"})
    void aBoundingBoxReadsOnlyItsTiles(
            String name, double xPerColumn, double xPerRow, double yPerColumn, double yPerRow) {
        long count = 0;
        long sum = 0;
        Set<Integer> tiles = new HashSet<>();
        for (int row = 0; row < SIDE; row++) {
            for (int column = 0; column < SIDE; column++) {
                double x = (row + 0.5) * xPerRow + (column + 0.5) * xPerColumn;
                double y = (row + 0.5) * yPerRow + (column + 0.5) * yPerColumn;
                if (x >= 1200.01 && x <= 1400.01 && y >= -500.01 && y <= -300.01) {
                    count++;
                    sum += row + column;
                    tiles.add(row / 128 * SIDE + column / 128);
                }
            }
        }
        Sql sql =
                Sql.batch()
                        .execute(
                                table(
                                        "t",
                                        "x DOUBLE, y DOUBLE, band_1 BIGINT, band_2 BIGINT",
                                        files.path() + name));
        assertThat(
                        sql.row(
                                "SELECT COUNT(*), SUM(band_1 + band_2) FROM t WHERE x BETWEEN 1200.01 AND 1400.01 AND y BETWEEN -500.01 AND -300.01"))
                .isEqualTo(Row.of(count, sum));
        // The rest is the header, read by each process, and tiles that a rotated box nearly
        // touches.
        assertThat(files.bytesRead())
                .isBetween(tiles.size() * TILE_BYTES, (tiles.size() + 6) * TILE_BYTES);
    }

    @Test
    void aFilterOnInstancesSkipsTheirObservations() throws Exception {
        Sql sql =
                Sql.batch().execute(table("t", "lat DOUBLE, v BIGINT", files.path() + "casts.nc"));
        assertThat(
                        sql.row(
                                "SELECT COUNT(*), MIN(v), MAX(v) FROM t WHERE lat BETWEEN 30 AND 30.095"))
                .isEqualTo(Row.of(10_000L, 3_000_000L, 3_009_999L));
        assertThat(files.bytesRead()).isLessThan(Files.size(folder.resolve("casts.nc")) / 8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"grid3.nc", "grid4.nc"})
    void oneFileIsManyBlocksForReadersToShare(String name) throws Exception {
        Variable variable = FormatFixtures.open(folder.resolve(name), "").variables().get(0);
        int[] block =
                BlockShapes.choose(
                        variable.dimensions(),
                        List.of(new Placement(variable, List.of(0, 1), false)));
        assertThat(Box.whole(variable.dimensions()).tiles(block).size()).isEqualTo(16);

        Sql sql =
                Sql.batch()
                        .execute(table("t", "v BIGINT", files.path() + name, "scan.parallelism=2"));
        long cells = (long) SIDE * SIDE;
        assertThat(sql.row("SELECT COUNT(*), SUM(v) FROM t"))
                .isEqualTo(Row.of(cells, cells * (cells - 1) / 2));
    }
}
