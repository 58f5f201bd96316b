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
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import static org.assertj.core.util.Files.newTemporaryFolder;

/** Flink's own source suite. It aborts the cases that need an unbounded source. */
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

        @Override
        public Source<RowData, ?, ?> createSource(TestingSourceSettings settings) {
            if (settings.getBoundedness() != Boundedness.BOUNDED) {
                throw new UnsupportedOperationException("The source is bounded.");
            }
            return NdArraySource.builder()
                    .setPath(folder.toString())
                    .addColumn("v", DataTypes.INT())
                    .build();
        }

        @Override
        public ExternalSystemSplitDataWriter<RowData> createSourceSplitDataWriter(
                TestingSourceSettings settings) {
            return new ExternalSystemSplitDataWriter<>() {
                @Override
                public void writeRecords(List<RowData> records) {
                    written.addAll(records);
                    try {

                        new TestStore(folder)
                                .array("v", "row", "<i4", written.size())
                                .chunks(RECORDS_PER_SPLIT)
                                .write(at -> written.get((int) at[0]).getInt(0));
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                }

                @Override
                public void close() {}
            };
        }

        /** As the rows come back from the job, so that they can be equal. */
        @Override
        public List<RowData> generateTestData(
                TestingSourceSettings settings, int split, long seed) {
            return IntStream.range(0, RECORDS_PER_SPLIT)
                    .<RowData>mapToObj(i -> binary(split * RECORDS_PER_SPLIT + i))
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
