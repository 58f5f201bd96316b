package io.chunkwise.ndarray.source.split;

import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** What one request gets: a part of a large dataset, or several small ones. */
@Internal
public record ScanSplit(long id, List<Slice> slices) implements SourceSplit {

    public static final SimpleVersionedSerializer<ScanSplit> SERIALIZER =
            new StateSerializer<>("ndarray split", 1) {
                @Override
                protected void write(ScanSplit split, DataOutputView out) throws IOException {
                    out.writeLong(split.id());
                    SimpleVersionedSerialization.writeVersionAndSerializeList(
                            Slice.SERIALIZER, split.slices(), out);
                }

                @Override
                protected ScanSplit read(int version, DataInputView in) throws IOException {
                    return new ScanSplit(
                            in.readLong(),
                            SimpleVersionedSerialization.readVersionAndDeserializeList(
                                    Slice.SERIALIZER, in));
                }
            };

    @Override
    public String splitId() {
        return Long.toString(id);
    }

    /** No row of any of the splits has an event time before this. */
    public static long earliest(Collection<ScanSplit> splits) {
        return splits.stream()
                .flatMap(split -> split.slices().stream())
                .mapToLong(Slice::earliest)
                .min()
                .orElse(Long.MAX_VALUE);
    }

    /** The rest of this split, starting at the given blocks of one member of one slice. */
    public ScanSplit from(int slice, int member, Blocks blocks) {
        List<Slice> rest = new ArrayList<>(slices.subList(slice, slices.size()));
        rest.set(0, rest.get(0).from(member, blocks));
        return new ScanSplit(id, rest);
    }
}
