package io.chunkwise.cli;

import io.chunkwise.core.io.Storage;
import io.chunkwise.testing.Command;
import io.chunkwise.testing.Project;
import io.chunkwise.testing.WebServer;

import org.apache.flink.util.FileUtils;

import com.github.luben.zstd.Zstd;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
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
                .isEqualTo("time,time.hour,n,s,a\n2024-06-01T00:00:00,0,,\"a,\"\"b\",[295]\n");
        assertThat(Launch.run("query", WEATHER, query, "--format", "json").output())
                .isEqualTo(
                        "{\"time\":\"2024-06-01T00:00:00\",\"time.hour\":0,\"n\":null,\"s\":\"a,\\\"b\",\"a\":[295]}\n");
        assertThat(Launch.run("query", WEATHER, "SELECT COUNT(*) AS n FROM data;").output())
                .isEqualTo("+------+\n|    n |\n+------+\n| 5184 |\n+------+\n");
    }

    /** Two readers keep a job from becoming one task. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT lon, MEDIAN(t2m) AS m FROM data GROUP BY lon ORDER BY m DESC, lon LIMIT 5",
                "SELECT lat, COUNT(DISTINCT FLOOR(t2m)) FROM data GROUP BY lat ORDER BY lat",
                "SELECT time, MAX(t2m) OVER (PARTITION BY lat ORDER BY time ROWS 2 PRECEDING) FROM data WHERE lon = 0 ORDER BY lat, time",
                "SELECT lat, time, lon FROM (SELECT *, RANK() OVER (PARTITION BY lat ORDER BY t2m, time, lon) AS r FROM data) WHERE r < 3 ORDER BY 1, 2, 3"
            })
    void aSmallQueryGivesAsOneTaskWhatItGivesAsSeveral(String query) {
        assertThat(Launch.run("query", WEATHER, query, "--format=csv").output())
                .hasSizeGreaterThan(50)
                .isEqualTo(
                        Launch.run(
                                        "query",
                                        WEATHER,
                                        query,
                                        "--format=csv",
                                        "-o",
                                        "scan.parallelism=2")
                                .output());
    }

    @Test
    void reservedNamesNeedNoBackticksAndAPrintedTimeIsALiteral() {
        String query =
                "select time, time.month as month, data.time.day, t2m * 100000 value_ from data where lat = 0 and lon = 0 and time = ";
        String table =
                Launch.run("query", WEATHER, query + "timestamp '2024-06-01 00:00:00'").output();
        assertThat(table).contains("| 2024-06-01 00:00:00 |     6 |        1 | 29500000 |");
    }

    @Test
    void aScriptEndsAtQuit() throws IOException {
        assertThat(Launch.script(folder, "SELECT 1 AS n;\n-- Enough.\nquit;\nSELECT nope").output())
                .isEqualTo("n\n1\n");
    }

    @Test
    void aFailureWhileTheClusterStartsLeavesNoFile() throws Exception {
        shell("for run in 1 2 3; do \"$CW\" query absent.nc 'SELECT 1'; done");
        assertThat(folder.resolve("temp")).isEmptyDirectory();
    }

    @Test
    void csvTellsEmptyFromNullAndQuotesACarriageReturn() throws IOException {
        assertThat(
                        Launch.script(
                                        folder,
                                        "SELECT '' AS e, CAST(NULL AS STRING) AS n, 'a' || CHR(13) AS r")
                                .output())
                .isEqualTo("e,n,r\n\"\",,\"a\r\"\n");
    }

    @Test
    void joinsACsvFileAsASpreadsheetSavesIt() throws IOException {
        Path stations =
                Files.write(
                        folder.resolve("stations.csv"),
                        "code;name;lat;value;since\r\n007;\"Zürich; \r\nZH\";0;1,5;2020-01-02 03:04\r\n010;;80;NA;2021-01-01\r\n;;;;\r\n"
                                .getBytes(Charset.forName("windows-1252")));
        assertThat(
                        Launch.run(
                                        "query",
                                        WEATHER,
                                        "SELECT code, name, value, since, COUNT(*) AS n FROM data JOIN s ON s.lat = data.lat GROUP BY code, name, value, since ORDER BY code",
                                        "--table",
                                        "s=" + stations,
                                        "--format=csv")
                                .output())
                .isEqualTo(
                        "code,name,value,since,n\n007,\"Zürich; \r\nZH\",1.5,2020-01-02T03:04:00,576\n010,,,2021-01-01T00:00:00,576\n");
    }

    @Test
    void readsASignedZarrUrlWhoseFolderIsForbidden() throws IOException {
        try (WebServer server = new WebServer(Path.of("examples"), WebServer.Ranges.HONOURED)) {
            String url = server.url("weather.zarr?sig=secret");
            assertThat(Launch.run("query", url, "SELECT COUNT(t2m) > 0 AS b FROM data").output())
                    .contains("true");
            assertThat(server.requests()).allMatch(request -> request.endsWith("?sig=secret"));
            assertThat(Launch.run("describe", url).output()).doesNotContain("secret");
        }
    }

    /** 10^11 rows that were never written, which no test could wait for. */
    private void writeEndlessArray() throws IOException {
        Files.writeString(
                Files.createDirectory(folder.resolve("v")).resolve(".zarray"),
                """
                {"zarr_format": 2, "shape": [100000000000], "chunks": [10000], "dtype": "<f4", "order": "C"}""");
    }

    private Command shell(String script) throws Exception {
        return Command.run(
                folder,
                Map.of(
                        "CW",
                        Project.root().resolve("chunkwise").toString(),
                        "CHUNKWISE_JAVA_OPTS",
                        "-Djava.io.tmpdir=" + Files.createDirectories(folder.resolve("temp"))),
                "bash",
                "-o",
                "pipefail",
                "-c",
                script);
    }

    @Test
    void aQueryEndsWithItsReaderKeepsItsTextInTheCLocaleAndLeavesNoFile() throws Exception {
        writeEndlessArray();
        Command head =
                shell(
                        "LC_ALL=C timeout 200 \"$CW\" query v --format csv $'SELECT \\'Z\\xc3\\xbcrich\\' AS city, v FROM data' | head -2");
        assertThat(head.output()).isEqualTo("city,v\nZürich,0\n");
        assertThat(head.err()).isEmpty();
        assertThat(folder.resolve("temp")).isEmptyDirectory();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFullDiskIsAFailure() throws Exception {
        writeEndlessArray();
        assertFails(
                shell(
                        "LC_ALL=C timeout 200 \"$CW\" query v --format csv 'SELECT * FROM data' > /dev/full"),
                "the output cannot be written: No space left on device");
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
        assertThat(Launch.script(folder, script).output()).isEqualTo("n\n108\nop,lat\n+I,80\n");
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
                Launch.run("query", WEATHER, "SELECT t2m FROM data WHERE time.season = \"DJF\""),
                "Put text in single quotes");
        assertFails(
                Launch.run("query", WEATHER, "SELECT nope FROM data"), "Column 'nope' not found");
        assertFails(
                Launch.run("query", WEATHER, "SELECT month, t2m FROM data"),
                "the column `time.month`");
        assertFails(
                Launch.run(
                        "query",
                        WEATHER,
                        "SELECT lat, COUNT(*) FROM data JOIN (VALUES (40e0)) AS v (lat) USING (lat) GROUP BY lat ORDER BY lat"),
                "write its table before it");
        assertFails(
                Launch.run(
                        "query",
                        WEATHER,
                        "SELECT t2m FROM data JOIN (VALUES (40e0)) AS v (lat) USING (lat) WHERE lat > 0"),
                "write its table before it");
        assertFails(
                Launch.run("query", WEATHER, "SELECT t2m FROM data /*+ OPTIONS('nope' = '1') */"),
                "Unsupported options found for 'ndarray': nope");
        assertFails(
                Launch.script(folder, "-- A script.\nSET 'a' = 'b';\nSELECT 1,\n  time, 2 FROM t"),
                "line 4, at ",
                "put it in backticks: `time`");
        assertFails(
                Launch.script(folder, "SET 'a' = 'b';\n\nSELECT\n  nope FROM (VALUES (1))"),
                "error: line 4, at nope: Column 'nope' not found");
        assertFails(
                Launch.script(
                        folder,
                        "CREATE TABLE t (nope INT) WITH ('connector' = 'ndarray', 'path' = '"
                                + WEATHER
                                + "'); SELECT * FROM t; SELECT 1"),
                "there is no column 'nope'");
    }

    private static void assertFails(Command command, String... cause) {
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
                        "SELECT SUM(CAST(v AS BIGINT) + 0 * dim_0) AS total FROM data",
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
SELECT COUNT(*), MEDIAN(lon) FROM sci.`default`.`weather.zarr` WHERE lon BETWEEN -20 AND 340;
CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');
INSERT INTO nowhere SELECT CAST(CONCAT('x', CAST(lat AS STRING)) AS INT) FROM sci.`default`.`weather.zarr`;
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
        assertThat(client.output())
                .contains("Flink SQL>", " 5184 |", " 165.0 |", "1 row in set", "For input string")
                .doesNotContain("MiniCluster");
        assertThat(client.err().lines().filter(line -> line.startsWith("hint: ")))
                .containsExactly(
                        "hint: 'lon' runs from 0 to 330, but the query compares it with -20. For such longitudes, set the option longitude-range=-180..180.");
    }
}
