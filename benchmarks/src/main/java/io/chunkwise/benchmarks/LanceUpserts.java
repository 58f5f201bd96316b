package io.chunkwise.benchmarks;

import io.chunkwise.index.dataset.ArrowMemory;
import io.chunkwise.index.row.ArrowTypes;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryArrayData;
import org.apache.flink.util.FileUtils;

import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.Dataset;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.IndexType;
import org.lance.index.scalar.ScalarIndexParams;
import org.lance.merge.MergeInsertParams;

import java.io.IOException;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Upserts batches of 10,000 random keys: wide rows beside Lance's {@code mergeInsert}, and narrow
 * rows into a small and a large table. Takes a folder for its tables, and optionally a number by
 * which to divide their sizes. Run it with {@code CHUNKWISE_JAVA_OPTS=-Xmx512m}.
 */
public final class LanceUpserts {

    private static final int BATCH_ROWS = 10_000;
    private static final int LENGTH = 768;
    private static final int FILE_ROWS = 1 << 20;

    private static final int WARM_UP_BATCHES = 10;
    private static final int TIMED_BATCHES = 15;

    /** Lance is native code, so it needs no warm-up for a JIT. */
    private static final int PEER_WARM_UP_BATCHES = 1;

    private static final Field VALUE = Field.nullable("v", LanceData.ID.getType());
    private static final Field VECTOR =
            new Field(
                    "emb",
                    FieldType.nullable(new ArrowType.FixedSizeList(LENGTH)),
                    List.of(
                            Field.nullable(
                                    "item",
                                    new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE))));
    private static final Schema NARROW = new Schema(List.of(LanceData.ID, VALUE));
    private static final Schema WIDE = new Schema(List.of(LanceData.ID, VALUE, VECTOR));

    private static final float[][] VECTORS = AppendVectors.vectors(2048);

    private static final List<BinaryArrayData> BINARY_VECTORS =
            Stream.of(VECTORS).map(BinaryArrayData::fromPrimitiveArray).toList();

    private LanceUpserts() {}

    /** Upserts these ids with a value, and returns the seconds that it took. */
    @FunctionalInterface
    private interface Upserter {
        double upsert(long[] ids, long value) throws Exception;
    }

    /** The seconds of the first batch, and the mean of those after the warm-up. */
    private record Times(double first, double mean) {}

    public static void main(String[] args) throws Exception {
        Path folder =
                Files.createTempDirectory(Files.createDirectories(Path.of(args[0])), "upserts");
        int divisor = args.length > 1 ? Integer.parseInt(args[1]) : 1;
        try (Bench bench = new Bench()) {
            wide(bench, folder, 1_000_000 / divisor);
            narrow(bench, folder, 5_000_000 / divisor, 50_000_000 / divisor);
        } finally {
            FileUtils.deleteDirectory(folder.toFile());
        }
    }

    private static void wide(Bench bench, Path folder, int rows) throws Exception {
        Path table = create(folder.resolve("wide.lance"), WIDE, rows);
        Path twin = link(table, folder.resolve("twin.lance"));
        Times peer;
        try (Dataset dataset = LanceData.open(twin)) {
            peer =
                    run(
                            twin,
                            rows,
                            PEER_WARM_UP_BATCHES,
                            (ids, value) -> mergeInsert(dataset, ids, value));
        }
        Times ours = throughSink(bench, table, WIDE, rows);
        System.out.printf(
                Locale.ROOT,
                "%,d rows with a vector: sink %,.0f rows/s, mergeInsert %,.0f rows/s: %.2fx its rate%n",
                rows,
                BATCH_ROWS / ours.mean(),
                BATCH_ROWS / peer.mean(),
                peer.mean() / ours.mean());
    }

    private static void narrow(Bench bench, Path folder, int few, int many) throws Exception {
        Path smallTable = create(folder.resolve("small.lance"), NARROW, few);
        Path largeTable = create(folder.resolve("large.lance"), NARROW, many);
        // The large table goes first, so that warmer code can only favour the small one.
        Times large = throughSink(bench, largeTable, NARROW, many);
        Times small = throughSink(bench, smallTable, NARROW, few);
        System.out.printf(
                Locale.ROOT,
                "narrow rows, heap %d MiB: a commit into %,d rows %.0f ms, into %,d rows %.0f ms: %.2fx as long; a job's first commit %.0f and %.0f ms%n",
                Runtime.getRuntime().maxMemory() >> 20,
                few,
                1e3 * small.mean(),
                many,
                1e3 * large.mean(),
                large.mean() / small.mean(),
                1e3 * small.first(),
                1e3 * large.first());
    }

    private static Times throughSink(Bench bench, Path table, Schema schema, int rows)
            throws Exception {
        try (UpsertJob job =
                new UpsertJob(bench, table, ArrowTypes.rowTypeOf(schema.getFields()))) {
            return run(
                    table,
                    rows,
                    WARM_UP_BATCHES,
                    (ids, value) ->
                            job.upsert(
                                    LongStream.of(ids)
                                            .mapToObj(id -> row(schema, id, value))
                                            .toList()));
        }
    }

    /**
     * As the peer gets its batch in Arrow's form, the sink gets its vectors in Flink's binary one.
     */
    private static RowData row(Schema schema, long id, long value) {
        return schema.equals(NARROW)
                ? GenericRowData.of(id, value)
                : GenericRowData.of(
                        id, value, BINARY_VECTORS.get((int) ((id + value) % VECTORS.length)));
    }

    /** Runs the batches, and has Lance check the table's rows. */
    private static Times run(Path table, int rows, int warmUp, Upserter upserter) throws Exception {
        Random random = new Random(0);
        double[] seconds = new double[warmUp + TIMED_BATCHES];
        Map<Long, Long> values = new HashMap<>();
        for (int batch = 0; batch < seconds.length; batch++) {
            long[] ids = random.longs(0, rows).distinct().limit(BATCH_ROWS).toArray();
            seconds[batch] = upserter.upsert(ids, batch + 1);
            for (long id : ids) {
                values.put(id, batch + 1L);
            }
        }
        try (Dataset dataset = LanceData.open(table)) {
            Bench.requireClose("The rows", (double) dataset.countRows(), rows);
            Bench.requireClose(
                    "The updated rows", (double) dataset.countRows("v > 0"), values.size());
        }
        return new Times(seconds[0], Arrays.stream(seconds).skip(warmUp).average().orElseThrow());
    }

    /** Making the batch is not timed. */
    private static double mergeInsert(Dataset dataset, long[] ids, long value) throws IOException {
        try (VectorSchemaRoot batch = VectorSchemaRoot.create(WIDE, LanceData.ALLOCATOR);
                ArrowArrayStream stream = ArrowArrayStream.allocateNew(LanceData.ALLOCATOR)) {
            fill(batch, ids, value);
            ArrowRecordBatch buffers = new VectorUnloader(batch).getRecordBatch();
            Data.exportArrayStream(
                    LanceData.ALLOCATOR,
                    LanceData.reader(
                            WIDE,
                            0,
                            ids.length,
                            ids.length,
                            (copy, first, count) -> {
                                if (count > 0) {
                                    try (buffers) {
                                        new VectorLoader(copy).load(buffers);
                                    }
                                }
                            }),
                    stream);
            long start = System.nanoTime();
            dataset.mergeInsert(new MergeInsertParams(List.of("id")).withMatchedUpdateAll(), stream)
                    .dataset()
                    .close();
            dataset.checkoutLatest();
            return (System.nanoTime() - start) / 1e9;
        }
    }

    /** Lance writes the table and builds the btree on its ids. */
    private static Path create(Path table, Schema schema, int rows) throws IOException {
        LanceData.append(
                table,
                schema,
                0,
                rows,
                BATCH_ROWS,
                FILE_ROWS,
                (batch, first, count) ->
                        fill(batch, LongStream.range(first, first + count).toArray(), 0));
        IndexParams btree =
                IndexParams.builder()
                        .setScalarIndexParams(ScalarIndexParams.create("btree"))
                        .build();
        try (Dataset dataset = LanceData.open(table)) {
            dataset.createIndex(
                    IndexOptions.builder(List.of("id"), IndexType.BTREE, btree).build());
        }
        return table;
    }

    private static void fill(VectorSchemaRoot batch, long[] ids, long value) {
        BigIntVector keys = (BigIntVector) batch.getVector("id");
        BigIntVector values = (BigIntVector) batch.getVector("v");
        for (int row = 0; row < ids.length; row++) {
            keys.setSafe(row, ids[row]);
            values.setSafe(row, value);
        }
        batch.setRowCount(ids.length);
        if (batch.getVector("emb") instanceof FixedSizeListVector vectors) {
            FieldVector floats = vectors.getDataVector();
            floats.getValidityBuffer().setOne(0L, (long) ids.length * LENGTH / Byte.SIZE);
            FloatBuffer data = ArrowMemory.view(floats.getDataBuffer()).asFloatBuffer();
            for (int row = 0; row < ids.length; row++) {
                vectors.setNotNull(row);
                data.put(vector(ids[row] + value));
            }
        }
    }

    private static float[] vector(long number) {
        return VECTORS[(int) (number % VECTORS.length)];
    }

    /**
     * Lance never changes a file, so a copy of a table can share the table's files through hard
     * links.
     */
    private static Path link(Path table, Path twin) throws IOException {
        try (Stream<Path> files = Files.walk(table)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Path copy = twin.resolve(table.relativize(file));
                Files.createDirectories(copy.getParent());
                Files.createLink(copy, file);
            }
        }
        return twin;
    }
}
