package io.chunkwise.index.sink;

import io.chunkwise.core.commit.WriteResult;
import io.chunkwise.core.source.StateSerializer;
import io.chunkwise.index.dataset.FileLayout;
import io.chunkwise.index.dataset.LanceFile;
import io.chunkwise.index.dataset.LanceLocation;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.util.function.ThrowingConsumer;

import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.lance.util.Range;

import java.io.IOException;
import java.util.List;

/**
 * A file that is complete, and whose commit is still to come.
 *
 * @param version the dataset's version when the file was complete; its commit comes later
 */
@Internal
public record StagedFile(String name, long rows, long version, FileLayout layout, Content content)
        implements WriteResult {

    /** What a file holds. Checkpoints hold these names. */
    public enum Content {
        /** A data file, which becomes a fragment. */
        ROWS,
        DELETED_KEYS,
        /** The rows that a DELETE or an UPDATE has scanned: see {@link ScannedRows}. */
        DELETED_POSITIONS
    }

    private static final int WINDOW_ROWS = 1 << 14;

    static final SimpleVersionedSerializer<StagedFile> SERIALIZER =
            new StateSerializer<>("staged Lance file", 2) {
                @Override
                protected void write(StagedFile file, DataOutputView out) throws IOException {
                    out.writeUTF(file.name);
                    out.writeLong(file.rows);
                    out.writeLong(file.version);
                    out.writeUTF(file.layout.format());
                    new ListSerializer<>(IntSerializer.INSTANCE)
                            .serialize(file.layout.fieldIds(), out);
                    new ListSerializer<>(StringSerializer.INSTANCE)
                            .serialize(file.layout.fields(), out);
                    out.writeUTF(file.content.name());
                }

                @Override
                protected StagedFile read(int version, DataInputView in) throws IOException {
                    return new StagedFile(
                            in.readUTF(),
                            in.readLong(),
                            in.readLong(),
                            new FileLayout(
                                    in.readUTF(),
                                    new ListSerializer<>(IntSerializer.INSTANCE).deserialize(in),
                                    new ListSerializer<>(StringSerializer.INSTANCE)
                                            .deserialize(in)),
                            version == 1 ? Content.ROWS : Content.valueOf(in.readUTF()));
                }
            };

    @Override
    public int fileCount() {
        return 1;
    }

    /** Reads some of the file's columns, a few thousand rows at a time. */
    void read(
            LanceLocation dataset,
            List<String> columns,
            ThrowingConsumer<VectorSchemaRoot, IOException> batches)
            throws IOException {
        LanceFile.read(
                locate(dataset, name),
                file -> {
                    for (long first = 0; first < rows; first += WINDOW_ROWS) {
                        Range window =
                                new Range(
                                        (int) first,
                                        Math.toIntExact(Math.min(rows, first + WINDOW_ROWS)));
                        try (ArrowReader reader =
                                file.readAll(columns, List.of(window), WINDOW_ROWS)) {
                            while (reader.loadNextBatch()) {
                                batches.accept(reader.getVectorSchemaRoot());
                            }
                        }
                    }
                    return rows;
                });
    }

    static LanceLocation locate(LanceLocation dataset, String name) {
        return dataset.resolve("data/" + name);
    }
}
