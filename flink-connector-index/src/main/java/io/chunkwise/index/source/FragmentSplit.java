package io.chunkwise.index.source;

import io.chunkwise.core.source.StateSerializer;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.RowKind;

import org.lance.FragmentMetadata;

import java.io.IOException;

/**
 * The live rows of a fragment from one position up to another, as of one version.
 *
 * @param file the fragment's first data file, which tells the fragment from one with the same id in
 *     a dataset that was dropped and made again; empty if the split was restored from serializer
 *     version 1
 * @param kind which rows are emitted, and as what. INSERT takes all rows. UPDATE_AFTER takes the
 *     rows that the previous version lacks. DELETE takes the rows whose key the next version lacks.
 */
@Internal
public record FragmentSplit(long version, int fragment, String file, int from, int to, RowKind kind)
        implements SourceSplit {

    public static final SimpleVersionedSerializer<FragmentSplit> SERIALIZER =
            new StateSerializer<>("Lance split", 3) {
                @Override
                protected void write(FragmentSplit split, DataOutputView out) throws IOException {
                    out.writeLong(split.version);
                    out.writeInt(split.fragment);
                    out.writeUTF(split.file);
                    out.writeInt(split.from);
                    out.writeInt(split.to);
                    out.writeByte(split.kind.toByteValue());
                }

                @Override
                protected FragmentSplit read(int version, DataInputView in) throws IOException {
                    return new FragmentSplit(
                            in.readLong(),
                            in.readInt(),
                            version == 1 ? "" : in.readUTF(),
                            in.readInt(),
                            in.readInt(),
                            version < 3 ? RowKind.INSERT : RowKind.fromByteValue(in.readByte()));
                }
            };

    static FragmentSplit of(long version, FragmentMetadata fragment, RowKind kind) {
        return new FragmentSplit(
                version,
                fragment.getId(),
                Snapshot.firstFile(fragment),
                0,
                Math.toIntExact(fragment.getNumRows()),
                kind);
    }

    FragmentSplit withRange(int start, int end) {
        return new FragmentSplit(version, fragment, file, start, end, kind);
    }

    boolean belongsTo(Snapshot snapshot) throws IOException {
        FragmentMetadata found = snapshot.fragments().get(fragment);
        return found != null && (file.isEmpty() || file.equals(Snapshot.firstFile(found)));
    }

    int rows() {
        return to - from;
    }

    @Override
    public String splitId() {
        return version
                + "-"
                + fragment
                + "-"
                + to
                + (kind == RowKind.INSERT ? "" : kind.shortString());
    }
}
