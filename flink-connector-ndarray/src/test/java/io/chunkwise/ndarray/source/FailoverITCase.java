package io.chunkwise.ndarray.source;

import io.chunkwise.ndarray.TestStore;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;
import org.apache.flink.test.junit5.MiniClusterExtension;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import static org.assertj.core.api.Assertions.assertThat;

/** A real job that fails after checkpoints taken inside its chunks. */
class FailoverITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final int CELLS = 600_000;
    private static final AtomicInteger FAILURES = new AtomicInteger();

    @Test
    void everyCellArrivesOnce(@TempDir Path folder) throws Exception {
        new TestStore(folder).array("id", "row", "<i4", CELLS).chunks(CELLS / 4).write(at -> at[0]);
        Configuration configuration =
                new Configuration()
                        .set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay")
                        .set(RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS, 10)
                        .set(
                                RestartStrategyOptions.RESTART_STRATEGY_FIXED_DELAY_DELAY,
                                Duration.ofMillis(200));
        StreamExecutionEnvironment env =
                StreamExecutionEnvironment.getExecutionEnvironment(configuration)
                        .setParallelism(2)
                        .enableCheckpointing(20);
        NdArraySource source =
                NdArraySource.builder()
                        .setPath(folder.toString())
                        .addColumn("id", DataTypes.INT())
                        .build();

        List<Integer> ids =
                env.fromSource(source, WatermarkStrategy.noWatermarks(), "ids")
                        .map(new FailAfterCheckpoint())
                        .executeAndCollect(2 * CELLS);

        assertThat(FAILURES).hasValueGreaterThanOrEqualTo(2);
        assertThat(ids.stream().mapToInt(id -> id).sorted().toArray())
                .isEqualTo(IntStream.range(0, CELLS).toArray());
    }

    private static final class FailAfterCheckpoint
            implements MapFunction<RowData, Integer>, CheckpointListener {
        private static final long serialVersionUID = 1L;

        private int seen;
        private int checkpoints;

        @Override
        public Integer map(RowData row) throws InterruptedException {
            if (FAILURES.get() < 2 && ++seen % 100 == 0) {
                if (checkpoints >= 2) {
                    throw new IllegalStateException("failure " + FAILURES.incrementAndGet());
                }
                Thread.sleep(1);
            }
            return row.getInt(0);
        }

        @Override
        public void notifyCheckpointComplete(long checkpointId) {
            checkpoints += seen > 0 ? 1 : 0;
        }
    }
}
