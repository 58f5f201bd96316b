package io.chunkwise.index.sink;

import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;

/**
 * All the files of one checkpoint, which become one Lance transaction.
 *
 * @param run names the stretch of a job between two restores, in which checkpoint ids only grow
 * @param version a version of the dataset from before the first attempt to commit
 * @param checkpointed whether a checkpoint holds it, so that it may be replayed much later
 * @param last whether the input has ended
 */
@Internal
public record LanceCommit(
        String run,
        long checkpoint,
        long version,
        boolean checkpointed,
        boolean last,
        List<StagedFile> files) {

    static final SimpleVersionedSerializer<LanceCommit> SERIALIZER =
            new StateSerializer<>("pending Lance commit", 1) {
                @Override
                protected void write(LanceCommit commit, DataOutputView out) throws IOException {
                    out.writeUTF(commit.run);
                    out.writeLong(commit.checkpoint);
                    out.writeLong(commit.version);
                    out.writeBoolean(commit.checkpointed);
                    out.writeBoolean(commit.last);
                    SimpleVersionedSerialization.writeVersionAndSerializeList(
                            StagedFile.SERIALIZER, commit.files, out);
                }

                @Override
                protected LanceCommit read(int version, DataInputView in) throws IOException {
                    return new LanceCommit(
                            in.readUTF(),
                            in.readLong(),
                            in.readLong(),
                            in.readBoolean(),
                            in.readBoolean(),
                            SimpleVersionedSerialization.readVersionAndDeserializeList(
                                    StagedFile.SERIALIZER, in));
                }
            };

    /** The same for every commit of these files, whichever run gathered them. */
    String id() {
        return files.stream().map(StagedFile::name).min(Comparator.naturalOrder()).orElse(run);
    }
}
