package io.chunkwise.ndarray.sink;

import io.chunkwise.core.commit.Commit;
import io.chunkwise.ndarray.sink.zarr.Chunking;
import io.chunkwise.ndarray.sink.zarr.StagedBatch;

import org.apache.flink.core.io.SimpleVersionedSerializer;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** What this release stores must open in every later one. */
class StoredFormatsTest {

    @TempDir Path folder;

    @Test
    void readsVersion1OfAStagedBatch() throws IOException {
        byte[] golden =
                HexFormat.of()
                        .parseHex(
                                "000177"
                                        + "0000000000000007"
                                        + "0000000000000003"
                                        + "01"
                                        + "000165"
                                        + "0000000100000004"
                                        + "00000000"
                                        + "01"
                                        + "00000001"
                                        + "00000002"
                                        + "00000001"
                                        + "0003662f30");
        SimpleVersionedSerializer<Commit<StagedBatch>> commits =
                IdTable.table(folder).build().getCommittableSerializer();

        assertThat(commits.deserialize(1, golden))
                .isEqualTo(
                        Commit.unsequenced(
                                "w",
                                "w",
                                7,
                                false,
                                List.of(
                                        new StagedBatch.Rows(
                                                "e",
                                                Chunking.unsharded(List.of(4)),
                                                true,
                                                List.of(
                                                        new StagedBatch.RowRange(
                                                                2, List.of("f/0")))))));
        assertThatThrownBy(() -> commits.deserialize(4, golden))
                .hasMessageContaining("reads versions up to 3");
    }

    @Test
    void finishesAnInterruptedOverwriteOfVersion2() throws Exception {
        IdTable.append(IdTable.table(folder).setChunks(2), 0, 2);
        Path staged = Files.createDirectories(folder.resolve(".chunkwise/staged/s"));
        Files.copy(folder.resolve("id/zarr.json"), staged.resolve("0"));
        Files.copy(folder.resolve("name/zarr.json"), staged.resolve("1"));
        Files.copy(folder.resolve("zarr.json"), staged.resolve("2"));
        Files.copy(folder.resolve("id/c/0"), staged.resolve("3"));
        Files.copy(folder.resolve("name/c/0"), staged.resolve("4"));
        Files.copy(folder.resolve("id/c/0"), folder.resolve("id/c/7"));
        Files.writeString(
                folder.resolve(".chunkwise/log/2.json"),
                """
                {"version":2,"commit":{"number":2,"lastOverwrite":2,"writers":{"job":2},
                "additions":{"id/c/0":"s/3","name/c/0":"s/4"},"replacements":{},"spent":["s"],"claimed":[],"abandoned":[],
                "documents":{"id/zarr.json":"s/0","name/zarr.json":"s/1","zarr.json":"s/2"}}}
                """);

        IdTable.append(IdTable.table(folder), 2, 3);

        assertThat(IdTable.ids(folder)).containsExactly(0L, 1L, 2L);
        assertThat(folder.resolve("id/c/7")).doesNotExist();
    }

    @Test
    void honoursTheAbandonedRowsOfAVersion2Intent() throws Exception {
        IdTable.append(IdTable.table(folder), 0, 3);
        Files.writeString(
                folder.resolve(".chunkwise/log/1.json"),
                """
                {"version":2,"commit":{"number":1,"lastOverwrite":0,"writers":{"job":1},"additions":{},
                "replacements":{},"documents":{},"spent":[],"claimed":[],"abandoned":[{"start":1,"count":2}]}}
                """);
        IdTable.append(IdTable.table(folder), 1, 3);
        assertThat(IdTable.ids(folder)).containsExactly(0L, 1L, 2L);
    }

    @Test
    void honoursVersion2OfAnIntentAndRefusesALaterOrDamagedOne() throws Exception {
        IdTable.append(IdTable.table(folder), 0, 3);
        Files.move(
                folder.resolve("id/c/0"),
                Files.createDirectories(folder.resolve(".chunkwise/staged/s")).resolve("0"));
        Path intent = folder.resolve(".chunkwise/log/2.json");
        String golden =
                """
                {"version":2,"commit":{"claimed":[],"abandoned":[],"number":2,"lastOverwrite":0,"writers":{"w":7},"additions":{},
                "replacements":{"id/c/0":"s/0"},"documents":{},"spent":["s"]}}
                """;
        Files.writeString(intent, golden);
        assertThat(IdTable.ids(folder)).containsExactly(0L, 1L, 2L);

        Files.writeString(intent, golden.replace("\"version\":2", "\"version\":4"));
        assertThatThrownBy(() -> IdTable.ids(folder))
                .hasStackTraceContaining("2.json: the record has version 4");
        Files.writeString(intent, golden.substring(0, 40));
        assertThatThrownBy(() -> IdTable.ids(folder))
                .hasStackTraceContaining("2.json: the record is damaged");
    }

    @Test
    void aRecordCannotLeadOutsideTheStore() throws Exception {
        Path store = folder.resolve("store");
        Path outside = Files.writeString(folder.resolve("outside"), "text");
        IdTable.append(IdTable.table(store), 0, 3);
        Files.writeString(
                store.resolve(".chunkwise/log/2.json"),
                """
                {"version":2,"commit":{"claimed":[],"abandoned":[],"number":2,"lastOverwrite":0,"writers":{},"additions":{},
                "replacements":{},"documents":{},"spent":["../../../outside"]}}
                """);
        assertThatThrownBy(() -> IdTable.append(IdTable.table(store), 3, 4))
                .hasMessageContaining("does not stay inside");
        assertThat(outside).exists();
    }
}
