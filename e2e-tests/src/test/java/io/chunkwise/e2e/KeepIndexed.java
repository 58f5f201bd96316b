package io.chunkwise.e2e;

import io.chunkwise.index.maintenance.IndexMaintenance;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

import java.time.Duration;
import java.util.Map;

/** Submits the job that indexes a column of a Lance dataset, and compacts it, as it grows. */
final class KeepIndexed {

    private KeepIndexed() {}

    /** Takes the dataset and the column. */
    public static void main(String[] args) throws Exception {
        Configuration configuration = GlobalConfiguration.loadConfiguration();
        Map.of(
                        "execution.target", "remote",
                        "execution.runtime-mode", "streaming",
                        "parallelism.default", "1")
                .forEach(configuration::setString);
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(configuration);
        IndexMaintenance.builder()
                .setPath(args[0])
                .addColumn(args[1])
                .setMonitorInterval(Duration.ofMillis(500))
                .build()
                .addTo(env)
                .print();
        env.executeAsync("Keep indexed");
    }
}
