package io.chunkwise.index;

import io.chunkwise.testing.TestCluster;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.test.junit5.MiniClusterExtension;

import java.util.function.UnaryOperator;

/** The tests' cluster, with more settings. */
public final class Clusters {

    private Clusters() {}

    public static MiniClusterExtension with(UnaryOperator<Configuration> settings) {
        return new MiniClusterExtension(
                new MiniClusterResourceConfiguration.Builder()
                        .setConfiguration(
                                settings.apply(
                                        new Configuration(
                                                TestCluster.configuration().getConfiguration())))
                        .setNumberSlotsPerTaskManager(TestCluster.SLOTS)
                        .build());
    }
}
