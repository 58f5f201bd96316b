package io.chunkwise.bucket.infer;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.key.BucketHash;
import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.Bucketing;
import io.chunkwise.bucket.layout.ColumnsInFiles;
import io.chunkwise.bucket.layout.CommitLog;
import io.chunkwise.bucket.layout.PartitionText;
import io.chunkwise.bucket.layout.Partitions;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.parquet.BatchReader;
import io.chunkwise.bucket.parquet.FileColumns;
import io.chunkwise.bucket.parquet.ParquetFile;
import io.chunkwise.core.io.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Infers a table's declaration from its folder. The bucketing comes from {@code _bucketing.json}.
 * Without that file, it is the simplest key and count that put the first rows of some files in
 * their buckets. Like any declaration, the result is checked by the queries that rely on it.
 */
@Internal
public final class BucketInference {

    private static final int SAMPLE_FILES = 16;
    private static final int SAMPLE_BATCHES = 4;
    private static final int MOST_KEYS_TRIED = 20_000;

    /** How far the bucket count may lie above the last bucket that has a file. */
    private static final int MOST_EMPTY_BUCKETS = 1024;

    private final TableFolder folder;
    private final List<BucketFile> files;

    private record FileSample(int bucket, List<RowData> rows) {}

    public BucketInference(Path path) throws IOException {
        folder = new TableFolder(path);
        files = new CommitLog(folder).files();
    }

    /**
     * Whether a folder has {@code _bucketing.json}, or its first visible entry looks like Spark's
     * output. Only the folders on the way to that entry are listed.
     */
    public static boolean recognises(Path path) throws IOException {
        Storage storage = new Storage();
        FileStatus status = storage.status(path);
        if (status == null || !status.isDir()) {
            return false;
        }
        for (FileStatus entry : storage.list(path)) {
            String name = entry.getPath().getName();
            if (name.equals(Bucketing.FILE)) {
                return true;
            }
            if (!TableFolder.isHidden(name)) {
                return entry.isDir()
                        ? name.contains("=") && recognises(entry.getPath())
                        : name.matches(".*\\.(parquet|orc)");
            }
        }
        return false;
    }

    public List<BucketFile> files() {
        return files;
    }

    /**
     * Infers the declaration. An argument that is not null is used in place of the inferred value.
     */
    public BucketTable infer(
            @Nullable Integer buckets,
            @Nullable List<String> key,
            @Nullable List<String> sortColumns)
            throws IOException {
        if (files.isEmpty()) {
            throw new IOException(
                    folder.root() + ": the table has no file to take its columns from");
        }
        RowType stored = ColumnsInFiles.of(folder, files, name -> true);
        Bucketing recorded = Bucketing.read(folder);
        if (recorded != null) {
            List<RowType.RowField> columns = new ArrayList<>();
            for (RowType.RowField column : stored.getFields()) {
                int part = recorded.bucketColumns().indexOf(column.getName());
                columns.add(
                        part < 0
                                ? column
                                : new RowType.RowField(
                                        column.getName(), recorded.keyTypes().get(part)));
            }
            for (int level = 0; level < recorded.partitionColumns().size(); level++) {
                columns.add(
                        new RowType.RowField(
                                recorded.partitionColumns().get(level),
                                recorded.partitionTypes().get(level)));
            }
            return new BucketTable(
                    folder.root(),
                    new RowType(false, columns),
                    Objects.requireNonNullElse(buckets, recorded.buckets()),
                    Objects.requireNonNullElse(key, recorded.bucketColumns()),
                    sortColumns != null
                            ? sortColumns
                            : files.stream().allMatch(BucketFile::isOurs)
                                    ? recorded.sortColumns()
                                    : order(
                                            possibleKeyColumns(stored),
                                            List.of(
                                                    recorded.sortColumns(),
                                                    recorded.bucketColumns()),
                                            samples(possibleKeyColumns(stored))),
                    recorded.partitionColumns());
        }
        return fromRows(stored, buckets, key, sortColumns);
    }

    private BucketTable fromRows(
            RowType stored,
            @Nullable Integer buckets,
            @Nullable List<String> key,
            @Nullable List<String> sortColumns)
            throws IOException {
        RowType flat = possibleKeyColumns(stored);
        checkArgument(
                key == null || flat.getFieldNames().containsAll(key),
                "The bucket columns %s are not among %s.",
                key,
                flat.getFieldNames());
        List<FileSample> samples = samples(flat);
        int least = files.stream().mapToInt(BucketFile::bucket).max().orElseThrow() + 1;
        List<RowType.RowField> partitions = partitionColumns();
        for (List<String> candidate :
                key == null ? candidates(flat.getFieldNames()) : List.of(key)) {
            BucketHash hash = new BucketHash(flat, candidate);
            OptionalInt count =
                    (buckets == null
                                    ? IntStream.rangeClosed(least, least + MOST_EMPTY_BUCKETS)
                                    : IntStream.of(buckets))
                            .filter(tried -> tried > 0 && explains(hash, tried, samples))
                            .findFirst();
            if (count.isPresent()) {
                return new BucketTable(
                        folder.root(),
                        new RowType(
                                false,
                                Stream.concat(stored.getFields().stream(), partitions.stream())
                                        .toList()),
                        count.getAsInt(),
                        candidate,
                        sortColumns != null
                                ? sortColumns
                                : order(flat, List.of(candidate), samples),
                        partitions.stream().map(RowType.RowField::getName).toList());
            }
        }
        throw new IOException(
                folder.root()
                        + ": no bucket key and count were found that explain the rows. Give the options bucket-columns and bucket-count");
    }

    private static boolean explains(BucketHash hash, int buckets, List<FileSample> samples) {
        for (FileSample sample : samples) {
            for (RowData row : sample.rows) {
                if (hash.bucket(row, buckets) != sample.bucket) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The bucket keys to try: the columns in every order, with shorter keys first. */
    private static List<List<String>> candidates(List<String> columns) {
        List<List<String>> keys = new ArrayList<>(List.of(List.of()));
        for (int next = 0; next < keys.size() && keys.size() < MOST_KEYS_TRIED; next++) {
            List<String> start = keys.get(next);
            columns.stream()
                    .filter(column -> !start.contains(column))
                    .forEach(
                            column ->
                                    keys.add(
                                            Stream.concat(start.stream(), Stream.of(column))
                                                    .toList()));
        }
        return keys.subList(1, keys.size());
    }

    /** The columns that can be keys. */
    private static RowType possibleKeyColumns(RowType stored) {
        return new RowType(
                stored.getFields().stream()
                        .filter(column -> SortKey.supports(column.getType()))
                        .toList());
    }

    /**
     * The longest sort order that the samples show. It begins with the first of {@code starts} that
     * the samples are sorted by, and grows by each column that orders rows which were equal so far.
     * If several columns do, the one that separates the fewest rows comes first.
     */
    private static List<String> order(
            RowType flat, List<List<String>> starts, List<FileSample> samples) throws IOException {
        List<String> order = List.of();
        long rises = 0;
        for (List<String> start : starts) {
            long count =
                    order.isEmpty() && flat.getFieldNames().containsAll(start)
                            ? countRises(flat, start, samples)
                            : -1;
            if (count >= 0) {
                order = start;
                rises = count;
            }
        }
        if (order.isEmpty()) {
            // Unsorted files keep the order of their input, which often has a rising id.
            return order;
        }
        while (true) {
            List<String> best = order;
            long fewest = Long.MAX_VALUE;
            for (String column : flat.getFieldNames()) {
                List<String> longer = Stream.concat(order.stream(), Stream.of(column)).toList();
                long count = order.contains(column) ? -1 : countRises(flat, longer, samples);
                if (count > rises && count < fewest) {
                    best = longer;
                    fewest = count;
                }
            }
            if (fewest == Long.MAX_VALUE) {
                return order;
            }
            order = best;
            rises = fewest;
        }
    }

    /**
     * Counts the rows that sort strictly after the previous row, or returns -1 if any row sorts
     * before the previous row.
     */
    private static long countRises(RowType flat, List<String> columns, List<FileSample> samples)
            throws IOException {
        SortKey order = new SortKey(flat, columns);
        DataOutputSerializer out = new DataOutputSerializer(64);
        long rises = 0;
        for (FileSample sample : samples) {
            byte[] previous = null;
            for (RowData row : sample.rows) {
                out.clear();
                order.write(row, out);
                byte[] key = out.getCopyOfBuffer();
                int step = previous == null ? 0 : Arrays.compareUnsigned(key, previous);
                if (step < 0) {
                    return -1;
                }
                rises += Integer.signum(step);
                previous = key;
            }
        }
        return rises;
    }

    private List<FileSample> samples(RowType flat) throws IOException {
        List<FileSample> samples = new ArrayList<>();
        RowDataSerializer copier = new RowDataSerializer(flat);
        int count = Math.min(SAMPLE_FILES, files.size());
        for (int sample = 0; sample < count; sample++) {
            BucketFile file = files.get((int) ((long) sample * files.size() / count));
            try (ParquetFile parquet = folder.open(file, new LongAdder())) {
                BatchReader reader =
                        new BatchReader(
                                new FileColumns(parquet, flat, List.of()),
                                parquet.rowGroups(),
                                16 << 10);
                List<RowData> rows = new ArrayList<>();
                for (int batch = 0; batch < SAMPLE_BATCHES; batch++) {
                    for (int row : IntStream.range(0, reader.next()).toArray()) {
                        rows.add(copier.copy(reader.rows().at(row)));
                    }
                }
                samples.add(new FileSample(file.bucket(), rows));
            }
        }
        return samples;
    }

    /**
     * The partition columns. Each is a BIGINT or a DATE if that type gives back all its folders'
     * values as they are written, and otherwise a STRING.
     */
    private List<RowType.RowField> partitionColumns() throws IOException {
        Map<String, Set<String>> values = new LinkedHashMap<>();
        for (BucketFile file : files) {
            List<Partitions.FolderValue> levels = Partitions.levels(file);
            if (levels == null) {
                throw new IOException(
                        folder.path(file.name())
                                + ": its folders are not of the form column=value");
            }
            for (Partitions.FolderValue level : levels) {
                Stream.ofNullable(level.text())
                        .forEach(
                                values.computeIfAbsent(level.column(), unused -> new HashSet<>())
                                        ::add);
            }
        }
        List<RowType.RowField> columns = new ArrayList<>();
        values.forEach(
                (name, texts) ->
                        columns.add(
                                new RowType.RowField(
                                        name,
                                        Stream.of(new BigIntType(), new DateType())
                                                .filter(
                                                        type ->
                                                                texts.stream()
                                                                        .allMatch(
                                                                                text ->
                                                                                        roundTrips(
                                                                                                type,
                                                                                                text)))
                                                .findFirst()
                                                .orElse(VarCharType.STRING_TYPE))));
        return columns;
    }

    private static boolean roundTrips(LogicalType type, String text) {
        Object value = PartitionText.parse(type, text);
        return value != null && PartitionText.format(type, value).equals(text);
    }
}
