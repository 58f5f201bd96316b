package io.chunkwise.testing;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.test.junit5.MiniClusterExtension;

import java.time.Duration;
import java.util.Map;

/** A cluster for one test class, on the loopback address. */
public final class TestCluster {

    /** Flink's connector suites need 6. */
    public static final int SLOTS = 6;

    private TestCluster() {}

    public static MiniClusterResourceConfiguration configuration() {
        String loopback = "127.0.0.1";
        Configuration configuration =
                new Configuration()
                        .set(JobManagerOptions.SLOT_REQUEST_TIMEOUT, Duration.ofMinutes(1))
                        .set(RestOptions.ADDRESS, loopback)
                        .set(RestOptions.BIND_ADDRESS, loopback)
                        .set(JobManagerOptions.BIND_HOST, loopback)
                        .set(TaskManagerOptions.BIND_HOST, loopback)
                        .set(
                                TaskManagerOptions.MANAGED_MEMORY_SIZE,
                                MemorySize.ofMebiBytes(128L * SLOTS));
        return new MiniClusterResourceConfiguration.Builder()
                .setConfiguration(configuration)
                .setNumberSlotsPerTaskManager(SLOTS)
                .build();
    }

    /** For a static field with {@code @RegisterExtension}. */
    public static MiniClusterExtension extension() {
        return new MiniClusterExtension(configuration());
    }

    /** Like {@link #extension()}, with further settings. */
    public static MiniClusterExtension extension(Map<String, String> settings) {
        Configuration options = new Configuration(configuration().getConfiguration());
        settings.forEach(options::setString);
        return extension(options);
    }

    /** Like {@link #extension()}, with the cluster's metrics going to a reporter. */
    public static MiniClusterExtension extension(InMemoryReporter metrics) {
        return extension(
                metrics.addToConfiguration(new Configuration(configuration().getConfiguration())));
    }

    private static MiniClusterExtension extension(Configuration options) {
        return new MiniClusterExtension(
                new MiniClusterResourceConfiguration.Builder()
                        .setConfiguration(options)
                        .setNumberSlotsPerTaskManager(SLOTS)
                        .build());
    }
}
