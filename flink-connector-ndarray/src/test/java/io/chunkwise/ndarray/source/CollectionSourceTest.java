package io.chunkwise.ndarray.source;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.MemoryCap;
import io.chunkwise.ndarray.RecordFile;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.schema.TableBinding;
import io.chunkwise.ndarray.source.enumerator.BoundedDiscovery;
import io.chunkwise.testing.ObservedFiles;
import io.chunkwise.testing.Project;
import io.chunkwise.testing.SourceDriver;

import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

import static org.assertj.core.api.Assertions.assertThat;

/** Who opens a collection's files, and how they are shared out. */
@Timeout(40)
class CollectionSourceTest {

    private static final int SMALL_FILES = 300;
    private static final int LARGE_RECORDS = 1_000_000;

    @TempDir static Path folder;

    @BeforeAll
    static void writeFiles() throws IOException {
        for (int file = 0; file < SMALL_FILES; file++) {
            Files.write(
                    folder.resolve("small-" + file + ".nc"),
                    RecordFile.of(LARGE_RECORDS + file, 1));
        }
        Files.write(folder.resolve("large.nc"), RecordFile.of(0, LARGE_RECORDS));
    }

    @Test
    void readersOpenSmallFilesInGroupsAndShareALargeOne() throws Exception {
        try (ObservedFiles files = ObservedFiles.in(folder)) {
            NdArraySource source =
                    NdArraySource.builder()
                            .setPath(files.path())
                            .addColumn("v", DataTypes.INT())
                            .build();
            files.reset();
            RowType columns = ((InternalTypeInfo<RowData>) source.getProducedType()).toRowType();
            new BoundedDiscovery(
                            new Location(Storage.parse(files.path()), ""),
                            ScanSpec.of(new TableBinding("", columns, List.of(), false)),
                            null)
                    .look(2, 0);
            assertThat(files.opened()).as("opened by the enumerator").containsOnly("large.nc");

            try (var driver = SourceDriver.start(source, 2, row -> row.getInt(0))) {
                assertThat(driver.finishAll().stream().mapToInt(v -> v).sorted().toArray())
                        .isEqualTo(IntStream.range(0, LARGE_RECORDS + SMALL_FILES).toArray());
                for (int reader = 0; reader < 2; reader++) {
                    assertThat(
                                    driver.reader(reader).records().stream()
                                            .anyMatch(v -> v < LARGE_RECORDS))
                            .as("a share of the large file")
                            .isTrue();
                }
                var states = source.getEnumeratorCheckpointSerializer();
                assertThat(
                                states.deserialize(
                                                states.getVersion(),
                                                driver.checkpoint().enumerator().array())
                                        .progress()
                                        .nextSplitId())
                        .isLessThan(SMALL_FILES / 4);
            }

            assertThat(MemoryCap.ofThisJvm().inFlight()).isZero();
        }
    }

    @Test
    void lineageNamesThePath() {
        var dataset =
                NdArraySource.builder()
                        .setPath(folder.toString())
                        .build()
                        .getLineageVertex()
                        .datasets()
                        .get(0);
        assertThat(List.of(dataset.namespace(), dataset.name()))
                .containsExactly("file", folder.toString());
    }

    @Test
    @Tag(Project.CONFORMANCE)
    void theMembersOfAnAtlasStoreAreEachReadOnceByOneOfTheReaders() throws Exception {
        NdArraySource source =
                NdArraySource.builder()
                        .setPath(Project.corpus("atlas").resolve("synthetic-v8").toString())
                        .build();
        int name =
                ((InternalTypeInfo<RowData>) source.getProducedType())
                        .toRowType()
                        .getFieldIndex("dataset.name");
        List<String> alone;
        try (var driver = SourceDriver.start(source, 1, row -> row.getString(name).toString())) {
            alone = driver.finishAll();
        }
        try (var driver = SourceDriver.start(source, 2, row -> row.getString(name).toString())) {
            assertThat(driver.finishAll().stream().sorted().toList())
                    .isEqualTo(alone.stream().sorted().toList());
            assertThat(Set.copyOf(driver.reader(0).records()))
                    .isNotEmpty()
                    .doesNotContainAnyElementsOf(Set.copyOf(driver.reader(1).records()));
        }
    }
}
