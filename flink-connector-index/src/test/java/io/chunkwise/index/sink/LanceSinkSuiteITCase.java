package io.chunkwise.index.sink;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.connector.testframe.environment.MiniClusterTestEnvironment;
import org.apache.flink.connector.testframe.external.ExternalContextFactory;
import org.apache.flink.connector.testframe.external.ExternalSystemDataReader;
import org.apache.flink.connector.testframe.external.sink.DataStreamSinkV2ExternalContext;
import org.apache.flink.connector.testframe.external.sink.TestingSinkSettings;
import org.apache.flink.connector.testframe.junit.annotations.TestContext;
import org.apache.flink.connector.testframe.junit.annotations.TestEnv;
import org.apache.flink.connector.testframe.junit.annotations.TestSemantics;
import org.apache.flink.connector.testframe.testsuites.SinkTestSuiteBase;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.util.FileUtils;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

import static org.assertj.core.util.Files.newTemporaryFolder;

class LanceSinkSuiteITCase extends SinkTestSuiteBase<Long> {

    @TestEnv
    MiniClusterTestEnvironment flink = new MiniClusterTestEnvironment(TestCluster.configuration());

    @TestContext ExternalContextFactory<Store> store = name -> new Store();

    @TestSemantics CheckpointingMode[] semantics = {CheckpointingMode.EXACTLY_ONCE};

    static final class Store implements DataStreamSinkV2ExternalContext<Long> {
        private final File folder = newTemporaryFolder();
        private final LanceJudge lance =
                new LanceJudge(folder.toPath()).create("2.1", LanceJudge.idField());

        @Override
        public Sink<Long> createSink(TestingSinkSettings settings) {
            try {
                // The suite runs unbounded jobs on savepoints alone, which the sink would refuse.
                return new FaultySink(
                        LanceSink.<Long>builder(
                                        LanceJudge.rowType("id BIGINT"),
                                        id -> GenericRowData.of(id))
                                .setPath(lance.path())
                                .build(),
                        null);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public ExternalSystemDataReader<Long> createSinkDataReader(TestingSinkSettings settings) {
            List<Long> polled = new ArrayList<>();
            return new ExternalSystemDataReader<>() {
                @Override
                public List<Long> poll(Duration timeout) {
                    List<Long> fresh = new ArrayList<>(lance.ids());
                    polled.forEach(fresh::remove);
                    polled.addAll(fresh);
                    return fresh;
                }

                @Override
                public void close() {}
            };
        }

        @Override
        public List<Long> generateTestData(TestingSinkSettings settings, long seed) {
            return LanceJudge.range(0, 200);
        }

        @Override
        public TypeInformation<Long> getProducedType() {
            return Types.LONG;
        }

        @Override
        public List<URL> getConnectorJarPaths() {
            return List.of();
        }

        @Override
        public void close() throws IOException {
            FileUtils.deleteDirectory(folder);
        }
    }
}
