package io.chunkwise.ndarray.sink;

import io.chunkwise.ndarray.format.zarr.write.Chunking;
import io.chunkwise.ndarray.format.zarr.write.Extent;
import io.chunkwise.ndarray.sink.commit.StagedBatch;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;

import static java.nio.charset.StandardCharsets.UTF_8;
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
        assertThat(StagedBatch.SERIALIZER.deserialize(1, golden))
                .isEqualTo(
                        new StagedBatch.Rows(
                                new StagedBatch.Origin("w", 7, 3),
                                "e",
                                Chunking.unsharded(List.of(4)),
                                true,
                                List.of(new StagedBatch.Piece(2, List.of("f/0")))));
        assertThatThrownBy(() -> StagedBatch.SERIALIZER.deserialize(2, golden))
                .hasMessageContaining("reads versions up to 1");
    }

    @Test
    void readsVersion1OfAGridsBatch() throws IOException {
        byte[] golden =
                HexFormat.of()
                        .parseHex(
                                String.join(
                                        "",
                                        "000177" + "0000000000000001" + "0000000000000003" + "00",
                                        "0000000000000002",
                                        "0000000100000004" + "00000000" + "0000000000000009",
                                        "0000000000000007" + "0000000000000040",
                                        "00000001" + "00016b" + "00000001" + "0003662f30",
                                        "00000000" + "00000000"));
        assertThat(StagedBatch.SERIALIZER.deserialize(1, golden))
                .isEqualTo(
                        new StagedBatch.Tiles(
                                new StagedBatch.Origin("w", 1, 3),
                                2,
                                new Extent(List.of(9L), Chunking.unsharded(List.of(4))),
                                7,
                                64,
                                Map.of("k", "f/0"),
                                Map.of()));
    }

    @Test
    void honoursTheAbandonedRowsOfAVersion2Intent() throws Exception {
        DrivenSink.append(DrivenSink.table(folder), "job", 0, 3);
        Files.writeString(
                folder.resolve(".chunkwise/log/1.json"),
                """
                {"version":2,"commit":{"number":1,"lastOverwrite":0,"writers":{"job":1},"additions":{},
                "replacements":{},"documents":{},"spent":[],"claimed":[],"abandoned":[{"start":1,"count":2}]}}
                """);
        DrivenSink.append(DrivenSink.table(folder), "again", 1, 3);
        assertThat(DrivenSink.ids(folder)).containsExactly(0L, 1L, 2L);
    }

    @Test
    void commitsTheLeftoverRowsOfAVersion1Checkpoint() throws Exception {
        Path staged =
                Files.createDirectories(folder.resolve(".chunkwise/staged/w.1.0")).resolve("0");
        Files.write(staged, HexFormat.of().parseHex("0500000000000000" + "020000006e35"));
        String encoding =
                UUID.nameUUIDFromBytes(
                                "id/int64/0/-9223372036854775808/name/text/0/<NA>".getBytes(UTF_8))
                        .toString();
        try (DrivenSink sink = new DrivenSink(DrivenSink.table(folder), "job", 1)) {
            sink.commit(
                    List.of(
                            new StagedBatch.Rows(
                                    new StagedBatch.Origin("w", 1, 0),
                                    encoding,
                                    Chunking.unsharded(List.of(4)),
                                    true,
                                    List.of(new StagedBatch.Piece(1, List.of("w.1.0/0"))))));
        }
        assertThat(DrivenSink.ids(folder)).containsExactly(5L);
    }

    @Test
    void honoursVersion1OfAnIntentAndRefusesALaterOrDamagedOne() throws Exception {
        DrivenSink.append(DrivenSink.table(folder), "job", 0, 3);
        Files.move(
                folder.resolve("id/c/0"),
                Files.createDirectories(folder.resolve(".chunkwise/staged/s")).resolve("0"));
        Path intent = folder.resolve(".chunkwise/log/2.json");
        String golden =
                """
                {"version":1,"commit":{"number":2,"lastOverwrite":0,"writers":{"w":7},"additions":{},
                "replacements":{"id/c/0":"s/0"},"documents":{},"spent":["s"]}}
                """;
        Files.writeString(intent, golden);
        assertThat(DrivenSink.ids(folder)).containsExactly(0L, 1L, 2L);

        Files.writeString(intent, golden.replace("\"version\":1", "\"version\":3"));
        assertThatThrownBy(() -> DrivenSink.ids(folder))
                .hasStackTraceContaining("2.json: the record has version 3");
        Files.writeString(intent, golden.substring(0, 40));
        assertThatThrownBy(() -> DrivenSink.ids(folder))
                .hasStackTraceContaining("2.json: the record is damaged");
    }

    @Test
    void aRecordCannotLeadOutsideTheStore() throws Exception {
        Path store = folder.resolve("store");
        Path outside = Files.writeString(folder.resolve("outside"), "text");
        DrivenSink.append(DrivenSink.table(store), "job", 0, 3);
        Files.writeString(
                store.resolve(".chunkwise/log/2.json"),
                """
                {"version":1,"commit":{"number":2,"lastOverwrite":0,"writers":{},"additions":{},
                "replacements":{},"documents":{},"spent":["../../../outside"]}}
                """);
        assertThatThrownBy(() -> DrivenSink.append(DrivenSink.table(store), "next", 3, 4))
                .hasMessageContaining("does not stay inside");
        assertThat(outside).exists();
    }
}
