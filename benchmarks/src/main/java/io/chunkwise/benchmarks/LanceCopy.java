package io.chunkwise.benchmarks;

import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.util.FileUtils;

import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.ScanOptions;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Copies a Lance dataset with one INSERT, and with Lance's own scanner and writer. Each copy has a
 * process of its own, whose peak resident memory Linux reports.
 *
 * <p>Arguments: {@code make|run DIR CASE...}, where a case is {@code fixed:ROWS}, {@code list:ROWS}
 * or {@code narrow:ROWS}.
 */
public final class LanceCopy {

    private static final int LENGTH = 768;
    private static final int THREADS = 2;
    private static final int RUNS = 3;
    private static final int WARM_UP_ROWS = 100;

    private LanceCopy() {}

    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[1]).toAbsolutePath();
        for (String name : List.of(args).subList(2, args.length)) {
            switch (args[0]) {
                case "make" -> make(folder, name);
                case "run" -> compare(folder, name);
                case "flink", "lance" -> measure(args[0], folder, name);
                default ->
                        throw new IllegalArgumentException("Say make or run, not " + args[0] + ".");
            }
        }
    }

    private static String kind(String name) {
        return name.substring(0, name.indexOf(':'));
    }

    private static long rows(String name) {
        return Long.parseLong(name.substring(name.indexOf(':') + 1));
    }

    private static Path make(Path folder, String name) throws IOException {
        Path path = folder.resolve(kind(name) + rows(name) + ".lance");
        if (Files.exists(path)) {
            return path;
        }
        boolean narrow = kind(name).equals("narrow");
        Field number =
                Field.nullable("item", new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE));
        ArrowType list =
                kind(name).equals("fixed")
                        ? new ArrowType.FixedSizeList(LENGTH)
                        : new ArrowType.List();
        List<Field> fields = new ArrayList<>(List.of(LanceData.ID));
        for (String column : List.of("a", "b")) {
            fields.add(
                    narrow
                            ? Field.nullable(column, number.getType())
                            : new Field(column, FieldType.nullable(list), List.of(number)));
        }
        int fileRows = (int) Math.min(1 << 20, rows(name) / (5 * THREADS));
        LanceData.append(
                path,
                new Schema(fields),
                0,
                rows(name),
                narrow ? 1 << 16 : 1 << 10,
                fileRows,
                LanceCopy::fill);
        return path;
    }

    private static void fill(VectorSchemaRoot batch, long first, int count) {
        SplittableRandom random = new SplittableRandom(first);
        for (int row = 0; row < count; row++) {
            ((BigIntVector) batch.getVector(0)).setSafe(row, first + row);
            for (int column = 1; column <= 2; column++) {
                FieldVector vector = batch.getVector(column);
                if (vector instanceof Float4Vector numbers) {
                    numbers.setSafe(row, random.nextFloat());
                    continue;
                }
                if (vector instanceof ListVector lists) {
                    lists.startNewValue(row);
                    lists.endValue(row, LENGTH);
                } else {
                    ((FixedSizeListVector) vector).setNotNull(row);
                }
                Float4Vector elements = (Float4Vector) vector.getChildrenFromFields().get(0);
                for (int i = 0; i < LENGTH; i++) {
                    elements.setSafe(row * LENGTH + i, random.nextFloat());
                }
            }
        }
    }

    private static void compare(Path folder, String name) throws Exception {
        make(folder, name);
        make(folder, kind(name) + ":" + WARM_UP_ROWS);
        List<Figures> ours = new ArrayList<>();
        List<Figures> peers = new ArrayList<>();
        for (int run = 0; run < RUNS; run++) {
            ours.add(copyInProcess("flink", folder, name));
            peers.add(copyInProcess("lance", folder, name));
        }
        Figures our = Figures.of(ours);
        Figures peer = Figures.of(peers);
        System.out.printf(
                Locale.ROOT,
                "%s: ours %s; Lance %s: %.2fx Lance's throughput%n",
                name,
                our,
                peer,
                peer.seconds() / our.seconds());
    }

    private record Figures(double seconds, long peakMegabytes) {

        /** The median time and the highest peak. */
        static Figures of(List<Figures> runs) {
            return new Figures(
                    runs.stream().mapToDouble(Figures::seconds).sorted().toArray()[runs.size() / 2],
                    runs.stream().mapToLong(Figures::peakMegabytes).max().orElseThrow());
        }

        @Override
        public String toString() {
            return String.format(
                    Locale.ROOT, "%.2f s, peak resident %d MB", seconds, peakMegabytes);
        }
    }

    private static Figures copyInProcess(String side, Path folder, String name) throws Exception {
        // Flushes earlier writes, so that they do not slow down the timed copy.
        checkState(new ProcessBuilder("sync").start().waitFor() == 0, "Cannot flush the disk.");
        warmPageCache(make(folder, name));
        List<String> command =
                new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(
                List.of(
                        "-Xmx384m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        LanceCopy.class.getName(),
                        side,
                        folder.toString(),
                        name));
        Process process =
                new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        String[] printed =
                new String(process.getInputStream().readAllBytes(), UTF_8).strip().split(" ", -1);
        checkState(process.waitFor() == 0, "The copy through %s failed.", side);
        Figures figures = new Figures(Double.parseDouble(printed[0]), Long.parseLong(printed[1]));
        System.out.printf(Locale.ROOT, "  through %s: %s%n", side, figures);
        return figures;
    }

    private static void warmPageCache(Path dataset) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
        try (Stream<Path> files = Files.list(dataset.resolve("data"))) {
            for (Path file : files.toList()) {
                try (var channel = Files.newByteChannel(file)) {
                    while (channel.read(buffer) >= 0) {
                        buffer.clear();
                    }
                }
            }
        }
    }

    private static void measure(String side, Path folder, String name) throws Exception {
        Path source = make(folder, name);
        Path targets = Files.createTempDirectory(folder, "copy");
        try (Bench bench = side.equals("flink") ? new Bench() : null) {
            copy(
                    bench,
                    name,
                    make(folder, kind(name) + ":" + WARM_UP_ROWS),
                    targets.resolve("warm"));
            double seconds = copy(bench, name, source, targets.resolve("timed"));
            Matcher peak =
                    Pattern.compile("VmHWM:\\s*(\\d+) kB")
                            .matcher(Files.readString(Path.of("/proc/self/status")));
            checkState(peak.find(), "Linux does not report the peak resident memory.");
            checkState(
                    sample(source).equals(sample(targets.resolve("timed"))), "The copy differs.");
            System.out.printf(
                    Locale.ROOT,
                    "%.2f %.0f%n",
                    seconds,
                    Long.parseLong(peak.group(1)) * 1024 / 1e6);
        } finally {
            FileUtils.deleteDirectory(targets.toFile());
        }
    }

    private static double copy(@Nullable Bench bench, String name, Path from, Path to)
            throws Exception {
        long start = System.nanoTime();
        if (bench == null) {
            LanceData.copy(from, to, THREADS);
            return (System.nanoTime() - start) / 1e9;
        }
        TableEnvironment tables = bench.tables();
        tables.getConfig().set(CoreOptions.DEFAULT_PARALLELISM, THREADS);
        String type = kind(name).equals("narrow") ? "FLOAT" : "ARRAY<FLOAT>";
        String lengths =
                kind(name).equals("fixed")
                        ? ", 'fields.a.length' = '768', 'fields.b.length' = '768'"
                        : "";
        Map.of("source", from, "target", to)
                .forEach(
                        (table, path) ->
                                tables.executeSql(
                                        String.format(
                                                "CREATE TABLE `%s` (id BIGINT, a %s, b %s) WITH ('connector' = 'lance', 'path' = '%s'%s)",
                                                table,
                                                type,
                                                type,
                                                EncodingUtils.escapeSingleQuotes(path.toString()),
                                                lengths)));
        JobClient job =
                tables.executeSql("INSERT INTO `target` SELECT * FROM `source`")
                        .getJobClient()
                        .orElseThrow();
        double planning = (System.nanoTime() - start) / 1e9;
        // The client polls for the end only every two seconds, so the cluster's clock is read.
        return planning + job.getJobExecutionResult().get().getNetRuntime() / 1e3;
    }

    /** The number of rows, and the values of one in 50,021. */
    private static Set<String> sample(Path path) throws Exception {
        // With a filter, Lance would read all of a list column.
        ScanOptions picked =
                new ScanOptions.Builder()
                        .columns(List.of())
                        .withRowId(true)
                        .filter("id % 50021 = 7")
                        .build();
        try (Dataset dataset = LanceData.open(path);
                LanceScanner scanner = dataset.newScan(picked);
                ArrowReader ids = scanner.scanBatches()) {
            Set<String> lines = new HashSet<>(Set.of(dataset.countRows() + " rows"));
            while (ids.loadNextBatch()) {
                FieldVector rowIds = ids.getVectorSchemaRoot().getVector(0);
                for (int i = 0; i < rowIds.getValueCount(); i++) {
                    try (ArrowReader row =
                            dataset.takeRows(
                                    List.of((Long) rowIds.getObject(i)), List.of("id", "a", "b"))) {
                        checkState(
                                row.loadNextBatch(), "Lance does not find a row of its own scan.");
                        lines.add(row.getVectorSchemaRoot().contentToTSVString());
                    }
                }
            }
            return lines;
        }
    }
}
