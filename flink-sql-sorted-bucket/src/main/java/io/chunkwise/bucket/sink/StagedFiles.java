package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.core.commit.Commit;
import io.chunkwise.core.commit.WriteResult;
import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What one writer has staged for a checkpoint.
 *
 * @param overwrite what the files replace. A job that is restored plans its overwrite again, and
 *     the committer goes by the first plan.
 * @param merges the results of merging small files, which hold no new rows
 */
@Internal
public record StagedFiles(
        List<BucketFile> files,
        long rows,
        @Nullable PlannedOverwrite overwrite,
        List<MergedFile> merges)
        implements WriteResult {

    static final SimpleVersionedSerializer<StagedFiles> SERIALIZER =
            new StateSerializer<>("staged sorted-bucket files", 1) {
                @Override
                protected void write(StagedFiles staged, DataOutputView out) throws IOException {
                    writeFiles(staged.files, out);
                    out.writeLong(staged.rows);
                    out.writeBoolean(staged.overwrite != null);
                    if (staged.overwrite != null) {
                        out.writeInt(staged.overwrite.fingerprints().size());
                        for (Map.Entry<String, String> partition :
                                staged.overwrite.fingerprints().entrySet()) {
                            out.writeUTF(partition.getKey());
                            out.writeUTF(partition.getValue());
                        }
                        new ListSerializer<>(StringSerializer.INSTANCE)
                                .serialize(staged.overwrite.alwaysReplaced(), out);
                    }
                    out.writeInt(staged.merges.size());
                    for (MergedFile merged : staged.merges) {
                        merged.file().write(out);
                        writeFiles(merged.replaces(), out);
                    }
                }

                @Override
                protected StagedFiles read(int version, DataInputView in) throws IOException {
                    return new StagedFiles(
                            readFiles(in),
                            in.readLong(),
                            in.readBoolean()
                                    ? new PlannedOverwrite(
                                            readFingerprints(in),
                                            new ListSerializer<>(StringSerializer.INSTANCE)
                                                    .deserialize(in))
                                    : null,
                            readMerges(in));
                }
            };

    /**
     * Reads a commit of release 0.1.0, which did not count its rows.
     *
     * @param alwaysReplaced the partitions that the commit replaces even if they get no row, or
     *     null for all partitions that it has a fingerprint of
     */
    static Commit<StagedFiles> readUnsequenced(
            DataInputView in, @Nullable List<String> alwaysReplaced) throws IOException {
        String id = in.readUTF();
        List<BucketFile> files = readFiles(in);
        Map<String, String> fingerprints = readFingerprints(in);
        PlannedOverwrite overwrite =
                alwaysReplaced == null && fingerprints.isEmpty()
                        ? null
                        : new PlannedOverwrite(
                                fingerprints,
                                alwaysReplaced != null
                                        ? alwaysReplaced
                                        : List.copyOf(fingerprints.keySet()));
        return Commit.unsequenced(
                id, id, 1, false, List.of(new StagedFiles(files, 0, overwrite, List.of())));
    }

    @Override
    public int fileCount() {
        return files.size();
    }

    private static void writeFiles(List<BucketFile> files, DataOutputView out) throws IOException {
        out.writeInt(files.size());
        for (BucketFile file : files) {
            file.write(out);
        }
    }

    private static List<MergedFile> readMerges(DataInputView in) throws IOException {
        List<MergedFile> merges = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            merges.add(new MergedFile(BucketFile.read(in), readFiles(in)));
        }
        return merges;
    }

    private static List<BucketFile> readFiles(DataInputView in) throws IOException {
        List<BucketFile> files = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            files.add(BucketFile.read(in));
        }
        return files;
    }

    private static Map<String, String> readFingerprints(DataInputView in) throws IOException {
        Map<String, String> fingerprints = new TreeMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            fingerprints.put(in.readUTF(), in.readUTF());
        }
        return fingerprints;
    }
}
