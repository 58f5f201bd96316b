package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.key.BucketHash;
import io.chunkwise.bucket.key.ValueRange;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.CommitLog;
import io.chunkwise.bucket.layout.KeySample;
import io.chunkwise.bucket.layout.Partitions;
import io.chunkwise.bucket.layout.TableFiles;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.parquet.ParquetFile;
import io.chunkwise.core.io.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.data.GenericRowData;

import org.apache.parquet.hadoop.metadata.BlockMetaData;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** Finds the files that reads need. It lists a folder once, so that a self-join sees one state. */
@Internal
public final class FileChoice {

    /** Beyond this many key values, nearly every bucket is hit anyway. */
    private static final int MOST_KEYS = 100_000;

    private static final int FOOTERS_PER_ESTIMATE = 4;

    private final Map<Path, List<BucketFile>> listings = new HashMap<>();

    /** The files that may hold wanted rows, once the declaration has passed its checks. */
    public List<BucketFile> choose(TableRead read) throws IOException {
        TableFiles all = list(read.table());
        BitSet buckets = buckets(read);
        List<BucketFile> unverifiedFiles = inPartitions(read, all.unverifiedFiles());
        if (buckets.cardinality() < read.table().buckets()) {
            KeySample.checkEachJob(
                    read.table(),
                    unverifiedFiles.stream()
                            .sorted(Comparator.comparing(file -> !buckets.get(file.bucket())))
                            .toList());
        } else if (read.order().isEmpty()) {
            // This scan does not rely on the bucketing, but a wrong declaration should show at
            // first use.
            KeySample.check(
                    read.table(), unverifiedFiles.stream().limit(read.table().buckets()).toList());
        }
        return inPartitions(read, all.files()).stream()
                .filter(file -> buckets.get(file.bucket()))
                .toList();
    }

    /**
     * The number of rows in the files that the read needs. It is exact for a few files, and
     * otherwise scaled by size from the footers of a few.
     */
    public long estimateRows(TableRead read) throws IOException {
        BitSet buckets = buckets(read);
        List<BucketFile> files =
                inPartitions(read, list(read.table()).files()).stream()
                        .filter(file -> buckets.get(file.bucket()))
                        .sorted(Comparator.comparingLong(BucketFile::length))
                        .toList();
        TableFolder folder = new TableFolder(read.table().path());
        int samples = Math.min(FOOTERS_PER_ESTIMATE, files.size());
        double rows = 0;
        for (int sample = 0; sample < samples; sample++) {
            List<BucketFile> alike =
                    files.subList(
                            sample * files.size() / samples, (sample + 1) * files.size() / samples);
            BucketFile typical = alike.get(alike.size() / 2);
            try (ParquetFile file = folder.open(typical, new LongAdder())) {
                double scale =
                        (double) alike.stream().mapToLong(BucketFile::length).sum()
                                / typical.length();
                rows +=
                        scale
                                * file.rowGroups().stream()
                                        .mapToLong(BlockMetaData::getRowCount)
                                        .sum();
            }
        }
        return Math.round(rows);
    }

    private TableFiles list(BucketTable table) throws IOException {
        List<BucketFile> files = listings.get(table.path());
        if (files == null) {
            FileStatus status = new Storage().status(table.path());
            if (status == null || !status.isDir()) {
                throw new FileNotFoundException(table.path() + ": no such folder");
            }
            files = new CommitLog(new TableFolder(table.path())).files();
            listings.put(table.path(), files);
        }
        return TableFiles.check(table, files, /* writing= */ false);
    }

    private static List<BucketFile> inPartitions(TableRead read, List<BucketFile> files)
            throws IOException {
        Partitions partitions = new Partitions(read.table());
        List<String> levels = read.table().partitionColumns();
        List<BucketFile> wanted = new ArrayList<>();
        for (List<BucketFile> partition : partitions.group(files).values()) {
            GenericRowData values = partitions.valuesOf(partition.get(0));
            if (read.fileFilter()
                    .mayMatch(
                            column ->
                                    levels.contains(column)
                                            ? ValueRange.only(
                                                    values.getField(levels.indexOf(column)))
                                            : ValueRange.UNKNOWN)) {
                wanted.addAll(partition);
            }
        }
        return wanted;
    }

    /** The buckets of every combination of the values that the filter allows in the key. */
    private static BitSet buckets(TableRead read) {
        BucketTable table = read.table();
        BitSet buckets = new BitSet();
        List<List<Optional<Object>>> keys = List.of(List.of());
        for (String column : table.bucketColumns()) {
            Set<Optional<Object>> values = read.fileFilter().valuesOf(column);
            if (values == null || (long) keys.size() * values.size() > MOST_KEYS) {
                buckets.set(0, table.buckets());
                return buckets;
            }
            keys =
                    keys.stream()
                            .flatMap(
                                    start ->
                                            values.stream()
                                                    .map(
                                                            value ->
                                                                    Stream.concat(
                                                                                    start.stream(),
                                                                                    Stream.of(
                                                                                            value))
                                                                            .toList()))
                            .toList();
        }
        BucketHash hash =
                new BucketHash(table.select(table.bucketColumns()), table.bucketColumns());
        for (List<Optional<Object>> key : keys) {
            buckets.set(
                    hash.bucket(
                            GenericRowData.of(
                                    key.stream().map(value -> value.orElse(null)).toArray()),
                            table.buckets()));
        }
        return buckets;
    }
}
