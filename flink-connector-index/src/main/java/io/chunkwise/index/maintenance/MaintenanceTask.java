package io.chunkwise.index.maintenance;

import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.List;
import java.util.UUID;

/**
 * One step of maintenance. It is checked against the dataset when it runs and again when it is
 * published, so a stale or repeated task does nothing.
 *
 * @param column empty for a compaction, and the index's name for a refresh
 * @param segments the segments that a merge, a remap or a repair reads, or that a compaction will
 *     outdate
 */
@Internal
public record MaintenanceTask(
        String splitId, Kind kind, String column, List<Integer> fragments, List<UUID> segments)
        implements SourceSplit {

    /** What a task does. Checkpoints store these names, so they must not change. */
    public enum Kind {
        /** Makes a btree segment for fragments that no segment covers. */
        BUILD,
        /** Combines btree segments into one. */
        MERGE,
        /** Combines small fragments into one. */
        COMPACT,
        /** Rewrites a btree segment with its rows' addresses after a compaction. */
        REMAP,
        /** Rewrites a segment without its entries for the task's fragments. */
        REPAIR,
        /** Adds rows to a vector or full-text index. */
        REFRESH
    }

    static final SimpleVersionedSerializer<MaintenanceTask> SERIALIZER =
            new StateSerializer<>("index maintenance task", 2) {
                @Override
                protected void write(MaintenanceTask task, DataOutputView out) throws IOException {
                    out.writeUTF(task.splitId);
                    out.writeUTF(task.kind.name());
                    out.writeUTF(task.column);
                    new ListSerializer<>(IntSerializer.INSTANCE).serialize(task.fragments, out);
                    new ListSerializer<>(StringSerializer.INSTANCE)
                            .serialize(task.segments.stream().map(UUID::toString).toList(), out);
                }

                @Override
                protected MaintenanceTask read(int version, DataInputView in) throws IOException {
                    MaintenanceTask task =
                            new MaintenanceTask(
                                    in.readUTF(),
                                    Kind.valueOf(in.readUTF()),
                                    in.readUTF(),
                                    new ListSerializer<>(IntSerializer.INSTANCE).deserialize(in),
                                    new ListSerializer<>(StringSerializer.INSTANCE)
                                            .deserialize(in).stream()
                                                    .map(UUID::fromString)
                                                    .toList());
                    if (version == 1) {
                        // Version 1 ends with a count of rows, which nothing needs.
                        in.readLong();
                    }
                    return task;
                }
            };

    static MaintenanceTask of(
            Kind kind, String column, List<Integer> fragments, List<UUID> segments) {
        return new MaintenanceTask(
                UUID.randomUUID().toString(),
                kind,
                column,
                List.copyOf(fragments),
                List.copyOf(segments));
    }
}
