package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.batch.BatchRows;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.parquet.ParquetFile;
import io.chunkwise.bucket.rows.KeyedRows;
import io.chunkwise.bucket.rows.Workspace;
import io.chunkwise.bucket.scan.FilePart;
import io.chunkwise.bucket.scan.TableRead;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Merges the small files of the buckets that a writer has just added to.
 *
 * <p>It reads only committed files, and stages the result as a {@link MergedFile} beside the
 * checkpoint's new files. The committer swaps the merged file for its sources in the same step in
 * which it adds the new files, and drops it if any source has gone. So a merge that fails, is
 * repeated, or races with another writer changes no row.
 *
 * <p>Files are merged when one is no larger than all the smaller ones together. So sizes at least
 * double from one file that stays to the next: a bucket's number of files is logarithmic, and so is
 * the number of times that a row is written again.
 */
final class SmallFileMerger {

    private static final Logger LOG = LoggerFactory.getLogger(SmallFileMerger.class);

    /** Merging every pair would write the newest rows again at each checkpoint. */
    private static final int FEWEST_FILES = 3;

    private static final int MOST_FILES = 64;

    // A checkpoint waits for its merges, so the bytes that it merges are limited in proportion to
    // the bytes of its new files.
    private static final int MERGED_PER_NEW_BYTE = 8;
    private static final long BASE_MERGE_BYTES = 64 << 20;

    private final TableFolder folder;
    private final TableRead read;
    private final long smallBytes;
    private final FileStager stager;
    private final Supplier<Workspace> workspaces;

    /** Files that were written with other columns, or that could not be read. */
    private final Set<BucketFile> skippedFiles = new HashSet<>();

    /**
     * @param workspaces makes a workspace with the given number of shares
     */
    SmallFileMerger(
            BucketTable table,
            long smallBytes,
            FileStager stager,
            IntFunction<Workspace> workspaces) {
        this.folder = new TableFolder(table.path());
        this.read =
                TableRead.of(table)
                        .withColumns(table.storedColumns(), /* newWithPath= */ false)
                        .withOrder(table.sortColumns());
        this.smallBytes = smallBytes;
        this.stager = stager;
        this.workspaces = () -> workspaces.apply(read.budgetShares());
    }

    /**
     * Stages merges for the buckets of some new files. If not all fit in one checkpoint, the
     * buckets with the most files go first.
     */
    List<MergedFile> mergeBucketsOf(List<BucketFile> added) throws IOException {
        List<List<BucketFile>> due = new ArrayList<>();
        for (Map.Entry<String, List<BucketFile>> partition :
                added.stream().collect(Collectors.groupingBy(BucketFile::partition)).entrySet()) {
            Map<Integer, List<BucketFile>> buckets =
                    smallFilesOf(partition.getKey()).stream()
                            .collect(Collectors.groupingBy(BucketFile::bucket));
            partition.getValue().stream()
                    .map(BucketFile::bucket)
                    .distinct()
                    .forEach(bucket -> due.add(choose(buckets.getOrDefault(bucket, List.of()))));
        }
        due.removeIf(List::isEmpty);
        due.sort(Comparator.comparingInt(files -> -files.size()));
        long allowance = BASE_MERGE_BYTES + MERGED_PER_NEW_BYTE * bytesOf(added);
        List<MergedFile> merged = new ArrayList<>();
        for (List<BucketFile> files : due) {
            if (allowance <= 0) {
                break;
            }
            allowance -= bytesOf(files);
            try {
                if (areAllAsDeclared(files)) {
                    merged.add(merge(files));
                }
            } catch (IOException e) {
                if (Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                // The new rows do not depend on a merge, so a failed merge must not block their
                // commit.
                LOG.warn(
                        "{}: {} small files are left as they are.", folder.root(), files.size(), e);
                skippedFiles.addAll(files);
            }
        }
        return merged;
    }

    private List<BucketFile> smallFilesOf(String partition) throws IOException {
        try {
            return folder.filesOf(partition).stream()
                    .filter(
                            file ->
                                    file.refusal() == null
                                            && file.isOurs()
                                            && file.length() < smallBytes
                                            && !skippedFiles.contains(file))
                    .toList();
        } catch (FileNotFoundException movedByCommit) {
            return List.of();
        }
    }

    /** The smallest files of a bucket that are due to be merged, or none. */
    private List<BucketFile> choose(List<BucketFile> files) {
        List<BucketFile> ascending =
                files.stream()
                        .sorted(Comparator.comparingLong(BucketFile::length))
                        .limit(MOST_FILES)
                        .toList();
        int chosen = 0;
        long smaller = 0;
        for (int at = 0; at < ascending.size() && smaller < 2 * smallBytes; at++) {
            chosen = ascending.get(at).length() <= smaller ? at + 1 : chosen;
            smaller += ascending.get(at).length();
        }
        return chosen < FEWEST_FILES ? List.of() : ascending.subList(0, chosen);
    }

    private boolean areAllAsDeclared(List<BucketFile> files) throws IOException {
        for (BucketFile file : files) {
            try (ParquetFile parquet = folder.open(file, new LongAdder())) {
                if (!parquet.wasWrittenAs(read.type())) {
                    skippedFiles.add(file);
                }
            }
        }
        return files.stream().noneMatch(skippedFiles::contains);
    }

    private MergedFile merge(List<BucketFile> files) throws IOException {
        try (Workspace workspace = workspaces.get();
                FileStager.OpenFile merged =
                        stager.open(files.get(0).partition(), files.get(0).bucket())) {
            KeyedRows rows =
                    new BatchRows(
                            read.open(files.stream().map(FilePart::whole).toList(), workspace));
            while (rows.advance()) {
                merged.write(rows.row());
            }
            return new MergedFile(merged.finish(), List.copyOf(files));
        }
    }

    private static long bytesOf(List<BucketFile> files) {
        return files.stream().mapToLong(BucketFile::length).sum();
    }
}
