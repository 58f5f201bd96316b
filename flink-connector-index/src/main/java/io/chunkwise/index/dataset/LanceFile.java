package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.function.RunnableWithException;

import org.apache.arrow.vector.VectorSchemaRoot;
import org.lance.file.LanceFileReader;
import org.lance.file.LanceFileWriter;

import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/** A Lance file being written: table data, an index or a marker. It appears when it is closed. */
@Internal
public final class LanceFile implements AutoCloseable {

    private final LanceLocation location;
    private final LanceFileWriter writer;

    /**
     * @param format the version of Lance's file format, such as 2.1
     */
    public LanceFile(LanceLocation location, String format) throws IOException {
        this.location = location;
        this.writer =
                location.call(
                        "create",
                        () ->
                                LanceFileWriter.open(
                                        location.path(),
                                        ArrowMemory.ALLOCATOR,
                                        null,
                                        Optional.of(format),
                                        location.storage()));
    }

    public void write(VectorSchemaRoot batch) throws IOException {
        run(() -> writer.write(batch));
    }

    /** Call it after the first batch, which gives the file its schema. */
    public void addMetadata(Map<String, String> metadata) throws IOException {
        run(() -> writer.addSchemaMetadata(metadata));
    }

    @Override
    public void close() throws IOException {
        run(writer::close);
    }

    /** Uses an open file. */
    @FunctionalInterface
    public interface Reading<T> {
        T read(LanceFileReader file) throws IOException;
    }

    public static LanceFileReader open(LanceLocation file) throws IOException {
        return file.call(
                "read",
                () -> LanceFileReader.open(file.path(), file.storage(), ArrowMemory.ALLOCATOR));
    }

    public static <T> T read(LanceLocation file, Reading<T> reading) throws IOException {
        LanceFileReader reader = open(file);
        return file.call(
                "read",
                () -> {
                    try (reader) {
                        return reading.read(reader);
                    }
                });
    }

    private void run(RunnableWithException step) throws IOException {
        location.call(
                "write",
                () -> {
                    step.run();
                    return this;
                });
    }
}
