package io.chunkwise.index.sink;

import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.Collections;
import java.util.List;

/**
 * All the files of one checkpoint, which become one Lance transaction.
 *
 * @param sink names the sink through all restores
 * @param run names the stretch of a job between two restores, in which checkpoint ids only grow;
 *     without checkpoints, the whole job
 * @param version a version of the dataset from before the first attempt to commit
 * @param checkpointed whether a checkpoint holds it, so that it may be replayed much later
 * @param last whether the input has ended
 */
@Internal
public record LanceCommit(
        String sink,
        String run,
        long checkpoint,
        long version,
        boolean checkpointed,
        boolean last,
        List<StagedFile> files) {

    static final SimpleVersionedSerializer<LanceCommit> SERIALIZER =
            new StateSerializer<>("pending Lance commit", 2) {
                @Override
                protected void write(LanceCommit commit, DataOutputView out) throws IOException {
                    out.writeUTF(commit.sink);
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
                    // Version 1 had only the run.
                    String sink = in.readUTF();
                    return new LanceCommit(
                            sink,
                            version == 1 ? sink : in.readUTF(),
                            in.readLong(),
                            in.readLong(),
                            in.readBoolean(),
                            in.readBoolean(),
                            SimpleVersionedSerialization.readVersionAndDeserializeList(
                                    StagedFile.SERIALIZER, in));
                }
            };

    /** Whether its files tell it from all other commits. A job that starts over writes new ones. */
    boolean isKnownByFiles() {
        return checkpointed && !files.isEmpty();
    }

    /** The same for every attempt to commit these rows. */
    String id() {
        return isKnownByFiles()
                ? Collections.min(files.stream().map(StagedFile::name).toList())
                : run;
    }
}
