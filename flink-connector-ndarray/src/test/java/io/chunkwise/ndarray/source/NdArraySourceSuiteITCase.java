package io.chunkwise.ndarray.source;

import io.chunkwise.ndarray.TestStore;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.connector.testframe.environment.MiniClusterTestEnvironment;
import org.apache.flink.connector.testframe.external.ExternalContextFactory;
import org.apache.flink.connector.testframe.external.ExternalSystemSplitDataWriter;
import org.apache.flink.connector.testframe.external.source.DataStreamSourceExternalContext;
import org.apache.flink.connector.testframe.external.source.TestingSourceSettings;
import org.apache.flink.connector.testframe.junit.annotations.TestContext;
import org.apache.flink.connector.testframe.junit.annotations.TestEnv;
import org.apache.flink.connector.testframe.junit.annotations.TestSemantics;
import org.apache.flink.connector.testframe.testsuites.SourceTestSuiteBase;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.FileUtils;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import static org.assertj.core.util.Files.newTemporaryFolder;

/** Flink's own source suite. */
class NdArraySourceSuiteITCase extends SourceTestSuiteBase<RowData> {

    private static final int RECORDS_PER_SPLIT = 300;
    private static final RowType TYPE = RowType.of(DataTypes.INT().getLogicalType());

    @TestEnv
    MiniClusterTestEnvironment flink = new MiniClusterTestEnvironment(TestCluster.configuration());

    @TestContext ExternalContextFactory<Store> store = name -> new Store();

    @TestSemantics CheckpointingMode[] semantics = {CheckpointingMode.EXACTLY_ONCE};

    /** Each of the suite's splits is one chunk. */
    static final class Store implements DataStreamSourceExternalContext<RowData> {
        private final List<RowData> written = new ArrayList<>();
        private final Path folder = newTemporaryFolder().toPath();
        private int batches;

        @Override
        public Source<RowData, ?, ?> createSource(TestingSourceSettings settings) {
            NdArraySourceBuilder builder =
                    NdArraySource.builder()
                            .setPath(folder.toString())
                            .addColumn("v", DataTypes.INT());
            if (settings.getBoundedness() == Boundedness.CONTINUOUS_UNBOUNDED) {
                builder.monitorContinuously(Duration.ofMillis(20)).setSettleTime(Duration.ZERO);
            }
            try {
                // The suite builds the source before it writes.
                write();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return builder.build();
        }

        @Override
        public ExternalSystemSplitDataWriter<RowData> createSourceSplitDataWriter(
                TestingSourceSettings settings) {
            return new ExternalSystemSplitDataWriter<>() {
                @Override
                public void writeRecords(List<RowData> records) {
                    written.addAll(records);
                    try {
                        write();
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                }

                @Override
                public void close() {}
            };
        }

        private void write() throws IOException {
            new TestStore(folder)
                    .array("v", "row", "<i4", written.size())
                    .chunks(RECORDS_PER_SPLIT)
                    .write(at -> written.get((int) at[0]).getInt(0));
        }

        /** As the rows come back from the job, so that they can be equal. */
        @Override
        public List<RowData> generateTestData(
                TestingSourceSettings settings, int split, long seed) {
            int first = batches++ * RECORDS_PER_SPLIT;
            return IntStream.range(first, first + RECORDS_PER_SPLIT)
                    .<RowData>mapToObj(Store::binary)
                    .toList();
        }

        private static BinaryRowData binary(int value) {
            return new RowDataSerializer(TYPE).toBinaryRow(GenericRowData.of(value));
        }

        @Override
        public TypeInformation<RowData> getProducedType() {
            return InternalTypeInfo.of(TYPE);
        }

        @Override
        public List<URL> getConnectorJarPaths() {
            return List.of();
        }

        @Override
        public void close() throws IOException {
            FileUtils.deleteDirectory(folder.toFile());
        }
    }
}
