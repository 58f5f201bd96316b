package io.chunkwise.ndarray.source.split;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.source.StateSerializer;
import io.chunkwise.ndarray.collection.DataFile;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Pin;
import io.chunkwise.ndarray.scan.EventTimes;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The work in one entry: its members from {@code firstMember} up to but without {@code endMember}.
 * A <i>member</i> is one dataset of the entry, and most entries have only one.
 *
 * @param blocks the blocks to read of the first member; null for all that the reader finds
 * @param earliest a lower bound for the event times of the rows
 */
@Internal
public record Slice(
        Entry entry, int firstMember, int endMember, @Nullable Blocks blocks, long earliest) {

    private static final int ALL_MEMBERS = Integer.MAX_VALUE;

    static final SimpleVersionedSerializer<Slice> SERIALIZER =
            new StateSerializer<>("ndarray slice", 2) {
                @Override
                protected void write(Slice slice, DataOutputView out) throws IOException {
                    writeEntry(slice.entry(), out);
                    out.writeInt(slice.firstMember());
                    out.writeInt(slice.endMember());
                    Blocks blocks = slice.blocks();
                    out.writeBoolean(blocks != null);
                    if (blocks != null) {
                        blocks.write(out);
                    }
                    out.writeLong(slice.earliest());
                }

                @Override
                protected Slice read(int version, DataInputView in) throws IOException {
                    return new Slice(
                            readEntry(version, in),
                            in.readInt(),
                            in.readInt(),
                            in.readBoolean() ? Blocks.read(in) : null,
                            in.readLong());
                }
            };

    /** All of an entry that nobody has opened. */
    public static Slice unopened(Entry entry) {
        return ofMembers(entry, 0, ALL_MEMBERS);
    }

    public static Slice ofMembers(Entry entry, int first, int end) {
        return new Slice(entry, first, end, null, EventTimes.UNKNOWN);
    }

    /** One slice for each slab, or stretch of time, of an entry that is one dataset. */
    public static List<Slice> of(Entry entry, List<EventTimes.Slab> slabs) {
        return slabs.stream()
                .map(slab -> new Slice(entry, 0, 1, Blocks.of(slab.plan()), slab.earliest()))
                .toList();
    }

    /**
     * How many parts the slice can be cut into without opening the entry: its blocks, or else its
     * members.
     */
    public long units() {
        return blocks != null
                ? blocks.count()
                : endMember == ALL_MEMBERS ? 1 : endMember - firstMember;
    }

    /** A slice of the first {@code count} {@link #units}. */
    public Slice take(long count) {
        return blocks != null
                ? from(firstMember, blocks.until(blocks.first() + count))
                : new Slice(entry, firstMember, firstMember + (int) count, null, earliest);
    }

    /** This slice without its first {@code count} {@link #units}. */
    public Slice drop(long count) {
        return blocks != null
                ? from(firstMember, blocks.from(blocks.first() + count, 0))
                : from(firstMember + (int) count, null);
    }

    Slice from(int member, @Nullable Blocks ofMember) {
        return new Slice(entry, member, endMember, ofMember, earliest);
    }

    private static void writeEntry(Entry entry, DataOutputView out) throws IOException {
        out.writeInt(entry.files().size());
        for (DataFile file : entry.files()) {
            out.writeUTF(Storage.format(file.path()));
            out.writeLong(file.length());
            out.writeLong(file.modified());
            out.writeUTF(file.variable());
        }
        out.writeInt(entry.captures().size());
        for (Map.Entry<String, String> capture : entry.captures().entrySet()) {
            out.writeUTF(capture.getKey());
            out.writeUTF(capture.getValue());
        }
        out.writeBoolean(entry.inCollection());
        PinFormat.write(entry.pin(), entry.files(), out);
    }

    private static Entry readEntry(int version, DataInputView in) throws IOException {
        List<DataFile> files = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            files.add(
                    new DataFile(
                            Storage.parse(in.readUTF()),
                            in.readLong(),
                            in.readLong(),
                            in.readUTF()));
        }
        Map<String, String> captures = new LinkedHashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            captures.put(in.readUTF(), in.readUTF());
        }
        return new Entry(
                files,
                captures,
                in.readBoolean(),
                version < 2 ? Pin.NONE : PinFormat.readPin(files, in));
    }
}
