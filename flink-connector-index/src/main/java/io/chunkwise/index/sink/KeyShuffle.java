package io.chunkwise.index.sink;

import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.MathUtils;
import org.apache.flink.util.function.SerializableFunction;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/** Sends all changes of a key to one writer, in the order in which a task made them. */
final class KeyShuffle<T> implements KeySelector<T, Integer> {

    private static final long serialVersionUID = 1L;

    private final LanceTarget target;
    private final SerializableFunction<T, RowData> converter;
    private transient @Nullable KeyEncoder keys;

    private KeyShuffle(LanceTarget target, SerializableFunction<T, RowData> converter) {
        this.target = target;
        this.converter = converter;
    }

    /** Avoids {@code keyBy}, which in batch mode would sort the rows a second time. */
    static <T> DataStream<T> of(
            DataStream<T> input, LanceTarget target, SerializableFunction<T, RowData> converter) {
        return input.partitionCustom(
                (Integer hash, int writers) -> MathUtils.murmurHash(hash) % writers,
                new KeyShuffle<>(target, converter));
    }

    @Override
    public Integer getKey(T element) throws IOException {
        if (keys == null) {
            keys = new KeyEncoder(target);
        }
        return keys.hash(converter.apply(element));
    }
}
