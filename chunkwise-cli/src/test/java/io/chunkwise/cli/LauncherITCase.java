package io.chunkwise.cli;

import io.chunkwise.core.io.Storage;
import io.chunkwise.testing.Command;
import io.chunkwise.testing.Project;

import org.apache.flink.util.FileUtils;

import com.github.luben.zstd.Zstd;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;

import static org.assertj.core.api.Assertions.assertThat;

class LauncherITCase {

    private static final String WEATHER = "examples/weather.zarr";

    @TempDir Path folder;

    @Test
    void printsEachFormat() {
        String query =
                "SELECT `time`, `time.hour`, NULLIF(lat, 0) AS n, 'a,\"b' AS s, ARRAY[t2m] AS a FROM data WHERE lat = 0 AND lon = 0 AND `time` < '2024-06-01 01:00:00'";
        assertThat(Launch.run("query", WEATHER, query, "--format", "csv").output())
                .isEqualTo("time,time.hour,n,s,a\n2024-06-01T00:00:00,0,,\"a,\"\"b\",[295.0]\n");
        assertThat(Launch.run("query", WEATHER, query, "--format", "json").output())
                .isEqualTo(
                        "{\"time\":\"2024-06-01T00:00:00\",\"time.hour\":0,\"n\":null,\"s\":\"a,\\\"b\",\"a\":[295.0]}\n");
        assertThat(Launch.run("query", WEATHER, "SELECT COUNT(*) AS n FROM data;").output())
                .isEqualTo("+------+\n|    n |\n+------+\n| 5184 |\n+------+\n");
    }

    @Test
    void describePrintsAStatementThatRunsWhateverThePath() throws IOException {
        String awkward = folder + "/it's 100% #1?.zarr";
        FileUtils.copy(Storage.parse(WEATHER), Storage.parse(awkward), false);
        String description = Launch.run("describe", awkward, "-o", "dimensions=lat,lon").output();
        assertThat(description).contains("time = 48", "t2m(time, lat, lon)", "chunks [24, 5, 12]");
        String script =
                description.substring(description.indexOf("CREATE TABLE"))
                        + "SELECT COUNT(land) AS n FROM data; SET 'execution.runtime-mode' = 'streaming'; SELECT lat FROM data LIMIT 1";
        assertThat(Launch.script(folder, script).output()).isEqualTo("n\n108\nop,lat\n+I,80.0\n");
    }

    @Test
    void aFailureIsOneOrTwoLinesAndANonZeroExit() throws IOException {
        FileUtils.copy(Storage.parse(WEATHER), Storage.parse(folder + "/cut.zarr"), false);
        Files.write(folder.resolve("cut.zarr/t2m/1.0.0"), new byte[3]);
        assertFails(
                Launch.run("query", folder + "/cut.zarr", "SELECT SUM(t2m) FROM data"),
                "error: "
                        + folder
                        + "/cut.zarr/t2m/1.0.0: chunk [1, 0, 0] of 't2m' is truncated or corrupt");
        assertFails(
                Launch.run("describe", folder + "/absent"),
                "error: " + folder + "/absent: no such file or folder");
        assertFails(
                Launch.run("query", WEATHER, "SELECT nope FROM data"), "Column 'nope' not found");
        assertFails(
                Launch.run("query", WEATHER, "SELECT time FROM data"),
                "Encountered \"time FROM\" at line 1");
        assertFails(
                Launch.script(
                        folder,
                        "CREATE TABLE t (nope INT) WITH ('connector' = 'ndarray', 'path' = '"
                                + WEATHER
                                + "'); SELECT * FROM t; SELECT 1"),
                "there is no column 'nope'");
    }

    private static void assertFails(Command command, String cause) {
        assertThat(command.exitCode()).isOne();
        assertThat(command.out()).isEmpty();
        assertThat(command.err()).contains(cause);
        assertThat(command.err().lines()).hasSizeBetween(1, 2);
    }

    /**
     * As in public ERA5. The noise hardly compresses, so stored and decoded bytes are both large.
     */
    @Test
    void fourSlotsReadChunksOf150MebibytesInAStockHeap() throws Exception {
        int cells = 37 * 721 * 1440;
        ByteBuffer chunk =
                ByteBuffer.allocate(cells * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        long sum = new Random(1).ints(cells, 0, 1 << 30).peek(chunk::putInt).asLongStream().sum();
        Path array = Files.createDirectory(folder.resolve("v"));
        Files.writeString(
                array.resolve(".zarray"),
                """
                {"zarr_format": 2, "shape": [4, 37, 721, 1440], "chunks": [1, 37, 721, 1440], "dtype": "<i4",
                 "order": "C", "compressor": {"id": "zstd"}}""");
        Files.write(array.resolve("0.0.0.0"), Zstd.compress(chunk.array(), 1));
        for (int step = 1; step < 4; step++) {
            Files.createLink(array.resolve(step + ".0.0.0"), array.resolve("0.0.0.0"));
        }
        Command command =
                Command.run(
                        folder,
                        Map.of("CHUNKWISE_JAVA_OPTS", "-Xmx384m"),
                        Project.root().resolve("chunkwise").toString(),
                        "query",
                        "v",
                        "SELECT SUM(v * 1 + 0 * dim_0) AS total FROM data",
                        "--format",
                        "csv",
                        "-D",
                        "parallelism.default=4");
        assertThat(command.output()).isEqualTo("total\n" + 4 * sum + "\n");
        assertThat(command.err()).isEmpty();
    }

    @Test
    void theInteractiveClientRunsAStatement() throws Exception {
        Path typed =
                Files.writeString(
                        folder.resolve("typed"),
"""
CREATE CATALOG sci WITH ('type' = 'ndarray', 'root' = 'examples');
SELECT COUNT(*) FROM sci.`default`.`weather.zarr`;
QUIT;
""");
        Command client =
                Command.run(
                        Project.root(),
                        Map.of(
                                "TYPED",
                                typed.toString(),
                                "CHUNKWISE_JAVA_OPTS",
                                "-Dchunkwise.stdin-terminal=true -Duser.home=" + folder),
                        "bash",
                        "-c",
                        "./chunkwise sql < \"$TYPED\"");
        assertThat(client.output()).contains("Flink SQL>", " 5184 |", "1 row in set");
    }
}
