package io.chunkwise.ndarray.cf;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.TestStore;
import io.chunkwise.ndarray.model.Dataset;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;

import static io.chunkwise.ndarray.format.FormatFixtures.open;
import static io.chunkwise.ndarray.format.FormatFixtures.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class RaggedTest {

    @TempDir Path folder;

    @Test
    void instancesRepeatAndUnusedRoomIsLeftOut() throws Exception {
        Dataset rows = flatten("ragged-casts.nc", "Z");
        assertThat(values(rows, "z")).isEqualTo("0.0 5.0 0.0 10.0 20.0 1.0");
        assertThat(values(rows, "ship")).isEqualTo("'ada' 'ada' 'cy' 'cy' 'cy' 'dee'");
        assertThat(values(rows, "casts")).isEqualTo("0 0 2 2 2 3");
        assertThat(rows.variable("z_count")).isEmpty();
    }

    @Test
    void sampleDimensionsLineUpWithinEachInstance() throws Exception {
        assertThat(Ragged.sampleDimensions(open("ragged-casts.nc")))
                .containsExactly(List.of("z_obs", "salt_obs"));
        Dataset rows = flatten("ragged-casts.nc", "time.month", "z", "salt");
        assertThat(values(rows, "casts")).isEqualTo("0 0 2 2 2 3 3");
        assertThat(values(rows, "z")).isEqualTo("0.0 5.0 0.0 10.0 20.0 1.0 null");
        assertThat(values(rows, "z_range")).isEqualTo("0 10 1 11 2 12 3 13 4 14 5 15 null null");
        assertThat(values(rows, "salt")).isEqualTo("null null 30.0 null null 31.0 31.5");
        assertThat(values(rows, "flag")).isEqualTo("null null 128 255 null 0 127");
        assertThat(values(rows, "note")).isEqualTo("null null 'ok' '' null 'odd' 'ok'");
    }

    @Test
    void twoLevelsRepeatProfileAndStation() throws Exception {
        assertThat(Ragged.sampleDimensions(open("ragged-stations.nc")))
                .containsExactly(List.of("obs"));
        Dataset rows = flatten("ragged-stations.nc", "hour", "t");
        assertThat(values(rows, "hour")).isEqualTo("6 6 7 8 9 9");
        assertThat(values(rows, "station")).isEqualTo("80 80 70 null 80 80");
        assertThat(values(flatten("ragged-stations.nc", "hour", "station"), "station"))
                .isEqualTo("80 70 null 80");
    }

    @Test
    void instancesAloneAreNotFlattened() throws Exception {
        Dataset dataset = open("ragged-casts.nc");
        assertThat(Ragged.flatten(new Storage(), dataset, List.of("ship", "time")))
                .isSameAs(dataset);
    }

    @Test
    void instancesSpanChunksOfRowsAndWindowsOfCells() throws Exception {
        int stations = 300_000;
        int observations = 150_000;
        TestStore store = new TestStore(folder);
        store.array("id", "station", "<i8", stations).chunks(70_000).write(at -> 3.0 * at[0]);
        store.array("count", "station", "<i4", stations)
                .attribute("sample_dimension", "obs")
                .write(at -> at[0] % 10 == 9 ? 5 : 0);
        store.array("owner", "report", "<i4", observations)
                .chunks(999)
                .attribute("instance_dimension", "station")
                .write(at -> at[0] * 7919 % stations);
        store.array("t", "obs", "<f4", observations).write(at -> 1);
        Dataset dataset = open(folder, "");
        assertThat(
                        values(Ragged.flatten(new Storage(), dataset, List.of("obs")), "id")
                                .split(" ", -1))
                .isEqualTo(
                        LongStream.range(0, observations)
                                .mapToObj(row -> Long.toString(3 * (row / 5 * 10 + 9)))
                                .toArray());
        assertThat(
                        values(Ragged.flatten(new Storage(), dataset, List.of("report")), "id")
                                .split(" ", -1))
                .isEqualTo(
                        LongStream.range(0, observations)
                                .mapToObj(row -> Long.toString(3 * (row * 7919 % stations)))
                                .toArray());
    }

    @Test
    void countsAndIndexesOutOfRangeAreErrors() throws Exception {
        TestStore store = new TestStore(folder);
        store.array("count", "station", "<i4", 2)
                .attribute("sample_dimension", "obs")
                .write(at -> 2);
        store.array("owner", "report", "<i4", 1)
                .attribute("instance_dimension", "station")
                .write(at -> 2);
        store.array("t", "obs", "<f4", 3).write(at -> 1);
        Dataset dataset = open(folder, "");
        assertThatThrownBy(() -> Ragged.flatten(new Storage(), dataset, List.of("t")))
                .hasMessageContainingAll(folder.toString(), "'count' add up to more than obs = 3");
        assertThatThrownBy(
                        () ->
                                values(
                                        Ragged.flatten(new Storage(), dataset, List.of("report")),
                                        "station"))
                .hasMessageContainingAll(folder.toString(), "'owner' holds 2");
    }

    private static Dataset flatten(String fixture, String... names) throws IOException {
        return Ragged.flatten(new Storage(), open(fixture), List.of(names));
    }
}
