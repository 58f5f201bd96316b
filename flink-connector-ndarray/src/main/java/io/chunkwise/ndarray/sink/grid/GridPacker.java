package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.sink.RowWidth;
import io.chunkwise.ndarray.sink.zarr.CellBuffer;
import io.chunkwise.ndarray.sink.zarr.CellEncoder;
import io.chunkwise.ndarray.sink.zarr.SinkSpec;
import io.chunkwise.ndarray.sink.zarr.StoreSpec;
import io.chunkwise.ndarray.sink.zarr.Tile;

import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.stream.Stream;

/**
 * Gathers rows into <i>packs</i>, so that Flink shuffles a few large records, which do not repeat
 * the keys for each row.
 *
 * <p>A pack is a {@link KeySummary}, the values column by column, and then the stretches. Values
 * and stretches go through {@link ShuffleCompression}. A stretch is consecutive rows whose {@link
 * KeyDictionary} ids step by one along one dimension. It is stored as the first row's ids, that
 * dimension, and a length.
 */
final class GridPacker extends AbstractStreamOperator<byte[]>
        implements OneInputStreamOperator<RowData, byte[]>, BoundedOneInput {

    private static final long serialVersionUID = 1L;
    private static final int PACK_BYTES = 1 << 20;
    private static final int MOST_ROWS = 1 << 18;

    private final SinkSpec spec;
    private transient @Nullable Pack pack;

    GridPacker(SinkSpec spec) {
        this.spec = spec;
    }

    @Override
    public void processElement(StreamRecord<RowData> row) throws IOException {
        if (pack == null) {
            pack = new Pack(spec);
        }
        if (pack.add(row.getValue())) {
            endInput();
        }
    }

    @Override
    public void endInput() throws IOException {
        if (pack != null) {
            output.collect(new StreamRecord<>(pack.finish()));
            pack = null;
        }
    }

    private static final class Pack {

        private final KeyDictionary[] keys;
        private final CellEncoder[] encoders;
        private final Tile values;
        private final CellBuffer[] buffers;
        private final RowWidth width;
        private final int capacity;
        private final DataOutputSerializer stretches = new DataOutputSerializer(1 << 12);
        private int rows;
        private long bytes;
        private int stretchAxis;
        private int stretchLength;

        Pack(SinkSpec spec) {
            StoreSpec store = spec.store();
            keys =
                    Stream.of(spec.encoders(store.coordinates()))
                            .map(key -> new KeyDictionary(key, spec.rowType()))
                            .toArray(KeyDictionary[]::new);
            encoders = spec.encoders(store.variables());
            capacity = (int) Math.max(1, Math.min(MOST_ROWS, PACK_BYTES / store.cellBytes()));
            values = Tile.allocate(store.variables(), capacity);
            buffers = values.buffers().toArray(CellBuffer[]::new);
            width = new RowWidth(spec.rowType(), store.arrayLengths());
        }

        /** Returns whether the pack is now full. */
        boolean add(RowData row) throws IOException {
            int steps = 0;
            int moved = -1;
            for (int axis = 0; axis < keys.length; axis++) {
                int step = keys[axis].advance(row);
                if (step != 0) {
                    steps += step == 1 ? 1 : 2;
                    moved = axis;
                }
            }
            if (steps == 1 && rows > 0 && (stretchLength == 1 || moved == stretchAxis)) {
                stretchAxis = moved;
                stretchLength++;
            } else {
                startStretch();
            }
            for (int i = 0; i < encoders.length; i++) {
                encoders[i].encode(row, buffers[i], rows);
            }
            bytes += width.measure(row);
            return ++rows == capacity || bytes + stretches.length() >= 8L * PACK_BYTES;
        }

        byte[] finish() throws IOException {
            endStretch();
            DataOutputSerializer out = new DataOutputSerializer(1 << 16);
            new KeySummary(rows, bytes, Stream.of(keys).map(KeyDictionary::values).toList())
                    .write(out);
            try (values) {
                for (CellBuffer buffer : buffers) {
                    ShuffleCompression.write(buffer, rows, out);
                }
            }
            ShuffleCompression.write(stretches, (keys.length + 2) * Integer.BYTES, out);
            return out.getCopyOfBuffer();
        }

        private void startStretch() throws IOException {
            endStretch();
            for (KeyDictionary key : keys) {
                stretches.writeInt(key.last());
            }
            stretchLength = 1;
        }

        private void endStretch() throws IOException {
            if (stretchLength > 0) {
                stretches.writeInt(stretchAxis);
                stretches.writeInt(stretchLength);
            }
        }
    }
}
