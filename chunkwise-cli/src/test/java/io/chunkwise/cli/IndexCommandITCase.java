package io.chunkwise.cli;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.testing.Command;
import io.chunkwise.testing.Eventually;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

import static org.assertj.core.api.Assertions.assertThat;

class IndexCommandITCase {

    @TempDir Path folder;

    private String path() {
        return folder.resolve("t.lance").toString();
    }

    private void insert(String values) throws IOException {
        Command insert =
                Launch.script(
                        folder,
                        "CREATE TABLE t (id INT) WITH ('connector' = 'lance', 'path' = '"
                                + path()
                                + "'); INSERT INTO t VALUES "
                                + values
                                + ";");
        assertThat(insert.exitCode()).as(insert.err()).isZero();
    }

    @Test
    void followIndexesEachAppendUntilItIsStopped() throws Exception {
        insert("(1), (2)");
        Path out = folder.resolve("out.txt");
        Process follower =
                new ProcessBuilder(
                                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                                "--add-opens=java.base/java.util=ALL-UNNAMED",
                                "-XX:TieredStopAtLevel=1",
                                "-Djava.io.tmpdir=" + folder,
                                "-cp",
                                System.getProperty("java.class.path"),
                                Launcher.class.getName(),
                                "index",
                                path(),
                                "--column",
                                "id",
                                "--follow",
                                "-o",
                                "source.monitor-interval=50ms")
                        .redirectErrorStream(true)
                        .redirectOutput(out.toFile())
                        .start();
        try {
            awaitLine(follower, out, "id_idx: indexed 2 rows");
            insert("(3), (4), (5)");
            awaitLine(follower, out, "id_idx: indexed 3 rows");
            awaitLine(follower, out, "id_idx: merged 2 segments of 5 rows");
            assertThat(follower.isAlive()).isTrue();
        } finally {
            follower.destroyForcibly().waitFor();
        }
        try (Snapshot latest = new LanceLocation(path(), Map.of()).latest()) {
            assertThat(BTree.of(latest, "id").segments())
                    .singleElement()
                    .matches(segment -> segment.rows() == 5);
        }
        assertThat(Launch.run("index", path(), "--column", "id").out())
                .isEqualToIgnoringNewLines("up to date");
    }

    @Test
    void anUnknownOptionIsRefusedByName() {
        Command index = Launch.run("index", path(), "--column", "id", "-o", "sink.file-size=1mb");
        assertThat(index.exitCode()).isOne();
        assertThat(index.err()).contains("The index command has no option 'sink.file-size'.");
    }

    private static void awaitLine(Process process, Path out, String line) throws Exception {
        Eventually.holds(line, () -> !process.isAlive() || Files.readAllLines(out).contains(line));
        assertThat(Files.readAllLines(out)).contains(line);
    }
}
