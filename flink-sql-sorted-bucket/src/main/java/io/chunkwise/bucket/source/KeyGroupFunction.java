package io.chunkwise.bucket.source;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;

import java.io.Serializable;
import java.util.List;

/**
 * Turns the rows that several tables have for one key into records. For exactly-once results it
 * keeps no state from one key to the next.
 */
@PublicEvolving
@FunctionalInterface
public interface KeyGroupFunction<T> extends Serializable {

    /**
     * Is called once for each key that any of the tables has, NULL too.
     *
     * @param key the values of the bucket columns
     * @param groups each table's rows, which can be iterated again and again during the call. The
     *     rows of a hot key come from disk.
     */
    void apply(RowData key, List<Iterable<RowData>> groups, Collector<T> out) throws Exception;
}
