package io.chunkwise.index.sink;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.testing.Command;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.lance.Dataset;

import java.nio.file.Path;
import java.util.Map;

import static org.assertj.core.api.Assertions.assertThat;

/** Runs in a JVM of its own, with the task heap and the direct memory of a stock TaskManager. */
class StockMemoryITCase {

    private static final int ROWS = 100_000;

    @TempDir Path folder;

    @Test
    void fourWritersWithDefaultOptionsWriteMoreThanTheHeap() throws Exception {
        Command job =
                Command.run(
                        folder,
                        Map.of(),
                        System.getProperty("java.home") + "/bin/java",
                        "-Xmx384m",
                        "-XX:MaxDirectMemorySize=128m",
                        "-XX:TieredStopAtLevel=1",
                        "--add-opens=java.base/java.nio=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        StockMemoryITCase.class.getName(),
                        folder.resolve("t").toString());
        assertThat(job.exitCode()).as("%s", job).isZero();
        LanceJudge lance = new LanceJudge(folder.resolve("t"));
        assertThat(lance.<Long>get(Dataset::countRows)).isEqualTo(ROWS);
        assertThat(lance.fragments()).isEqualTo(4);
    }

    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env =
                StreamExecutionEnvironment.createLocalEnvironment(
                        4, TestCluster.configuration().getConfiguration());
        LanceSink.<Long>builder(
                        LanceJudge.rowType("a ARRAY<FLOAT>, b ARRAY<FLOAT>"),
                        id ->
                                GenericRowData.of(
                                        new GenericArrayData(new float[768]),
                                        new GenericArrayData(new float[768])))
                .setPath(args[0])
                .setLength("a", 768)
                .build()
                .addTo(env.fromSequence(1, ROWS).rebalance());
        env.execute();
        System.exit(0);
    }
}
