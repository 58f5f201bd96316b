package io.chunkwise.ndarray.source.split;

import io.chunkwise.core.io.FileVersion;
import io.chunkwise.core.source.PullState;
import io.chunkwise.ndarray.collection.CellSample;
import io.chunkwise.ndarray.collection.DataFile;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Pin;
import io.chunkwise.ndarray.collection.SinkCommit;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.scan.BlockNumbering;

import org.apache.flink.core.fs.Path;
import org.apache.flink.core.io.SimpleVersionedSerializer;

import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Checkpoints of the first release must open in every later one. */
class StateFormatTest {

    private static final Entry ENTRY =
            new Entry(
                    List.of(new DataFile(new Path("s3://bucket/a/tas.nc"), 7, 8, "tas")),
                    Map.of("run", "a"),
                    true);
    private static final Slice SLICE =
            new Slice(
                    ENTRY,
                    0,
                    1,
                    new Blocks(
                            new BlockNumbering(List.of(new BlockNumbering.Axis(2, 90, 24)), -5),
                            1,
                            3,
                            17),
                    99);
    private static final PullState<ScanSplit, ScanProgress> STATE =
            new PullState<>(
                    List.of(new ScanSplit(4, List.of(SLICE))),
                    new ScanProgress(
                            false,
                            5,
                            List.of(Slice.unopened(ENTRY)),
                            Map.of(
                                    "a",
                                    new ReadSoFar(
                                            6, List.of(90L), List.of(-1L), List.of(), List.of()))));

    private static final String VERSION_1 =
            "AAAAAQAAAAEAAACVAAAAAAAAAAQAAAABAAAAAQAAAIEAAAABABRzMzovL2J1Y2tldC9hL3Rhcy5u"
                    + "YwAAAAAAAAAHAAAAAAAAAAgAA3RhcwAAAAEAA3J1bgABYQEAAAAAAAAAAQEAAAABAAAAAAAAAAIA"
                    + "AAAAAAAAWgAAABj////7AAAAAAAAAAEAAAAAAAAAAwAAAAAAAAARAAAAAAAAAGMAAAABAAAAigAA"
                    + "AAAAAAAABQAAAAEAAAABAAAATQAAAAEAFHMzOi8vYnVja2V0L2EvdGFzLm5jAAAAAAAAAAcAAAAA"
                    + "AAAACAADdGFzAAAAAQADcnVuAAFhAQAAAAB/////AIAAAAAAAAAAAAAAAQABYQAAAAAAAAAGAQAA"
                    + "AAEAAAAAAAAAWgAAAAH//////////w==";

    private final SimpleVersionedSerializer<PullState<ScanSplit, ScanProgress>> serializer =
            PullState.serializer(ScanSplit.SERIALIZER, ScanProgress.SERIALIZER);

    @Test
    void readsVersion1() throws IOException {
        assertThat(serializer.deserialize(serializer.getVersion(), serializer.serialize(STATE)))
                .isEqualTo(STATE);
        assertThat(serializer.deserialize(1, Base64.getDecoder().decode(VERSION_1)))
                .isEqualTo(STATE);
    }

    @Test
    void keepsPinsAndSamples() throws IOException {
        Path root = ENTRY.path();
        FileVersion version = new FileVersion(1, 2, "\"3\"", "");
        List<CellSample> samples =
                List.of(new CellSample("v", new Box(List.of(IndexRanges.of(4, 8))), 5, 6));
        Pin pin =
                new Pin(
                        9,
                        Map.of(new Path(root, "zarr.json"), version),
                        Map.of(root, new SinkCommit(4, true)),
                        null);
        List<Slice> slices =
                Stream.of(
                                pin,
                                pin.with(
                                        new Pin.ChunkVersionTest(
                                                new Path(root, "v/0"),
                                                version,
                                                Map.of("t", 9L),
                                                7)),
                                pin.with(new Pin.CellChecksumTest(samples, 8, List.of(9L))))
                        .map(each -> Slice.unopened(ENTRY.with(each)))
                        .toList();
        PullState<ScanSplit, ScanProgress> state =
                new PullState<>(
                        List.of(),
                        new ScanProgress(
                                false,
                                1,
                                slices,
                                Map.of(
                                        "a",
                                        new ReadSoFar(
                                                1, List.of(9L), List.of(), samples, samples))));
        assertThat(serializer.deserialize(serializer.getVersion(), serializer.serialize(state)))
                .isEqualTo(state);
    }

    @Test
    void refusesANewerVersion() {
        assertThatThrownBy(() -> serializer.deserialize(2, Base64.getDecoder().decode(VERSION_1)))
                .hasMessageContaining("has version 2");
        assertThatThrownBy(() -> ScanSplit.SERIALIZER.deserialize(2, new byte[0]))
                .hasMessageContaining("has version 2");
    }
}
