package io.chunkwise.benchmarks;

import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.FileUtils;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/**
 * Appends rows of two 768-float vectors with SQL, beside compressing and writing the same bytes on
 * as many threads. Takes the number of rows, which it rounds down to whole chunks.
 */
public final class AppendVectors {

    private static final int LENGTH = 768;
    private static final int CHUNK_ROWS = 1024;
    private static final int ROUNDS = 4;
    private static final int THREADS = Runtime.getRuntime().availableProcessors();

    /** Enough vectors that no chunk holds a vector twice. */
    private static final float[][] VECTORS = vectors(2 * CHUNK_ROWS);

    private AppendVectors() {}

    /** Hands out prepared vectors, so that making the rows costs next to nothing. */
    public static final class Vector extends ScalarFunction {
        private static final long serialVersionUID = 1L;

        public @DataTypeHint(value = "ARRAY<FLOAT>", bridgedTo = ArrayData.class) ArrayData eval(
                Long row, Integer column) {
            return new GenericArrayData(VECTORS[column * CHUNK_ROWS + (int) (row % CHUNK_ROWS)]);
        }
    }

    public static void main(String[] args) throws Exception {
        int chunks = Integer.parseInt(args[0]) / CHUNK_ROWS;
        long rows = (long) chunks * CHUNK_ROWS;
        Path scratch = Files.createTempDirectory("append-vectors");
        Path folder = Files.createDirectory(scratch.resolve("written"));
        Path counter = Files.createDirectory(scratch.resolve("zero"));
        try (Bench bench = new Bench()) {
            TableEnvironment tables = bench.tables();
            tables.createTemporaryFunction("vector", Vector.class);
            // The row numbers come from a Zarr array without stored chunks, because Flink would not
            // chain a sink to datagen.
            Files.writeString(
                    counter.resolve(".zarray"),
                    "{\"zarr_format\": 2, \"shape\": ["
                            + rows
                            + "], \"chunks\": ["
                            + CHUNK_ROWS
                            + "], \"dtype\": \"|i1\", \"order\": \"C\"}");
            tables.executeSql(
                    "CREATE TABLE numbers (dim_0 BIGINT, zero INT) WITH ('connector' = 'ndarray', 'path' = '"
                            + counter
                            + "')");
            tables.executeSql(
                    "CREATE TABLE vectors (a ARRAY<FLOAT>, b ARRAY<FLOAT>) WITH ('connector' = 'ndarray', 'path' = '"
                            + folder
                            + "', 'fields.a.length' = '768', 'fields.b.length' = '768')");
            // The sink and the peer take turns and write into an empty folder, so that both find
            // the disk and its cache in the same state.
            double[] oursByRound = new double[ROUNDS];
            double[] peerByRound = new double[ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                peerByRound[round] = secondsIntoEmpty(folder, () -> writeAlone(folder, chunks));
                oursByRound[round] =
                        secondsIntoEmpty(
                                folder,
                                () ->
                                        Inserts.run(
                                                tables,
                                                "INSERT INTO vectors SELECT vector(dim_0, zero), vector(dim_0, 1) FROM numbers"));
            }
            requireAllRows(tables, "vectors", rows);
            double ours = medianAfterWarmUp(oursByRound);
            double peer = medianAfterWarmUp(peerByRound);
            double empty = bench.emptyJobSeconds();
            System.out.printf(
                    Locale.ROOT,
                    "%d rows, %.2f GB: sink %.2f s, alone %.2f s, empty job %.2f s: %.2fx its speed, %.2fx less the empty job%n",
                    rows,
                    rows * 2e-9 * LENGTH * Float.BYTES,
                    ours,
                    peer,
                    empty,
                    peer / ours,
                    peer / (ours - empty));
        } finally {
            FileUtils.deleteDirectory(scratch.toFile());
        }
    }

    private static double secondsIntoEmpty(Path folder, Callable<?> work) throws Exception {
        FileUtils.cleanDirectory(folder.toFile());
        long start = System.nanoTime();
        work.call();
        return (System.nanoTime() - start) / 1e9;
    }

    private static double medianAfterWarmUp(double[] seconds) {
        return Arrays.stream(seconds).skip(1).sorted().toArray()[(ROUNDS - 1) / 2];
    }

    private static void requireAllRows(TableEnvironment tables, String table, long rows)
            throws Exception {
        try (CloseableIterator<Row> sum =
                tables.executeSql("SELECT SUM(CAST(a[1] AS DOUBLE) + b[768]) FROM " + table)
                        .collect()) {
            double ofChunk =
                    IntStream.range(0, CHUNK_ROWS)
                            .mapToDouble(
                                    row ->
                                            (double) VECTORS[row][0]
                                                    + VECTORS[CHUNK_ROWS + row][LENGTH - 1])
                            .sum();
            Bench.requireClose(
                    "The sum", sum.next().<Double>getFieldAs(0), ofChunk * rows / CHUNK_ROWS);
        }
    }

    /**
     * The peer: compresses at level 1 with a checksum and syncs the files at the end, as the sink
     * does.
     */
    private static Path writeAlone(Path folder, int chunks) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        try {
            List<Callable<Integer>> parts =
                    IntStream.range(0, THREADS)
                            .<Callable<Integer>>mapToObj(
                                    thread -> () -> writePart(folder, thread, 2 * chunks))
                            .toList();
            for (Future<Integer> part : threads.invokeAll(parts)) {
                part.get();
            }
            return folder;
        } finally {
            threads.shutdown();
        }
    }

    private static int writePart(Path folder, int thread, int files) throws IOException {
        ByteBuffer plain =
                ByteBuffer.allocateDirect(CHUNK_ROWS * LENGTH * Float.BYTES)
                        .order(ByteOrder.LITTLE_ENDIAN);
        for (int row = 0; row < CHUNK_ROWS; row++) {
            plain.asFloatBuffer().put(row * LENGTH, VECTORS[thread % 2 * CHUNK_ROWS + row]);
        }
        ByteBuffer packed = ByteBuffer.allocateDirect((int) Zstd.compressBound(plain.capacity()));
        try (ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(1).setChecksum(true)) {
            for (int file = thread; file < files; file += THREADS) {
                zstd.compress(packed.clear(), plain.clear());
                try (FileChannel out =
                        FileChannel.open(
                                folder.resolve("c" + file),
                                StandardOpenOption.CREATE_NEW,
                                StandardOpenOption.WRITE)) {
                    packed.flip();
                    while (packed.hasRemaining()) {
                        out.write(packed);
                    }
                }
            }
        }
        for (int file = thread; file < files; file += THREADS) {
            try (FileChannel written =
                    FileChannel.open(folder.resolve("c" + file), StandardOpenOption.WRITE)) {
                written.force(false);
            }
        }
        return thread;
    }

    static float[][] vectors(int count) {
        Random random = new Random(0);
        float[][] vectors = new float[count][LENGTH];
        for (float[] vector : vectors) {
            for (int i = 0; i < LENGTH; i++) {
                vector[i] = (float) (random.nextGaussian() / Math.sqrt(LENGTH));
            }
        }
        return vectors;
    }
}
