package io.chunkwise.index.sink;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.test.junit5.MiniClusterExtension;

import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

import static org.assertj.core.api.Assertions.assertThat;

/** A failure restarts every task, as when a lost TaskManager takes shuffled data with it. */
class StartOverITCase {

    private static final AtomicInteger ROWS_READ = new AtomicInteger();

    @RegisterExtension
    static final MiniClusterExtension CLUSTER =
            new MiniClusterExtension(
                    new MiniClusterResourceConfiguration.Builder()
                            .setConfiguration(
                                    new Configuration(
                                                    TestCluster.configuration().getConfiguration())
                                            .set(
                                                    JobManagerOptions.EXECUTION_FAILOVER_STRATEGY,
                                                    "full"))
                            .setNumberSlotsPerTaskManager(TestCluster.SLOTS)
                            .build());

    @TempDir Path folder;

    @ParameterizedTest
    @CsvSource({"batch,false", "batch,true", "streaming,false"})
    void aJobWithoutCheckpointsThatStartsOverAfterItsCommitAddsNothing(
            String mode, boolean overwrite) throws Exception {
        FaultySink.COMMITS.set(1);
        ROWS_READ.set(0);
        LanceJudge lance = new LanceJudge(folder);
        LanceSink<Long> sink =
                LanceSink.<Long>builder(
                                LanceJudge.rowType("id BIGINT"), id -> GenericRowData.of(id))
                        .setPath(lance.path())
                        .setOverwrite(overwrite)
                        .build();
        StreamExecutionEnvironment env =
                StreamExecutionEnvironment.getExecutionEnvironment(
                                Configuration.fromMap(
                                        Map.of(
                                                "execution.runtime-mode",
                                                mode,
                                                "restart-strategy.type",
                                                "fixed-delay",
                                                "restart-strategy.fixed-delay.delay",
                                                "0s")))
                        .setParallelism(2);
        env.fromSequence(0, 999)
                .filter(id -> ROWS_READ.incrementAndGet() > 0)
                .sinkTo(new FaultySink(sink, FaultySink.Fault.AFTER));
        env.execute();
        assertThat(ROWS_READ).hasValue(2000);
        assertThat(lance.ids()).isEqualTo(LanceJudge.range(0, 1000));
        assertThat(lance.version()).isEqualTo(2);
    }
}
