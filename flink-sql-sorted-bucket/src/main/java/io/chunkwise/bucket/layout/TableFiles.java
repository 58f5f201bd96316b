package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.BucketTable;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.List;

/**
 * A table's files at one moment, whose names agree with its declaration.
 *
 * @param recorded whether the table has a {@code _bucketing.json}, which then matches the
 *     declaration
 */
@Internal
public record TableFiles(BucketTable table, List<BucketFile> files, boolean recorded) {

    /**
     * @param files the {@link CommitLog#files} of the table's folder
     */
    public static TableFiles check(BucketTable table, List<BucketFile> files, boolean writing)
            throws IOException {
        return check(table, files, writing, /* replacing= */ false);
    }

    /**
     * @param replacing whether an overwrite may replace all the files, and so change the sort order
     */
    public static TableFiles check(
            BucketTable table, List<BucketFile> files, boolean writing, boolean replacing)
            throws IOException {
        TableFolder folder = new TableFolder(table.path());
        Bucketing recorded = Bucketing.read(folder);
        if (recorded != null) {
            recorded.check(
                    table, writing, !replacing && files.stream().allMatch(BucketFile::isOurs));
        }
        for (BucketFile file : files) {
            if (file.bucket() >= table.buckets()) {
                throw new IOException(
                        folder.path(file.name())
                                + ": the file is of bucket "
                                + file.bucket()
                                + ", but the declared bucket count is "
                                + table.buckets());
            }
        }
        return new TableFiles(table, files, recorded != null);
    }

    /**
     * The files whose bucketing must be checked on their rows, because {@code _bucketing.json} does
     * not vouch for them.
     */
    public List<BucketFile> unverifiedFiles() {
        return files.stream().filter(file -> !(recorded && file.isOurs())).toList();
    }
}
