package io.chunkwise.bucket.rows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.table.runtime.generated.GeneratedAggsHandleFunction;
import org.apache.flink.table.runtime.generated.GeneratedRecordComparator;
import org.apache.flink.table.runtime.generated.RecordComparator;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.Serializable;

/** A window function, and the rows of a partition that it takes in for each row. */
@Internal
public sealed interface WindowFrame extends Serializable {

    /** Computes the function for the rows of one partition after another, in their order. */
    @FunctionalInterface
    interface Evaluator {

        /** The function's value as a row of one field, which is valid until the next call. */
        RowData of(long index, RowData row) throws Exception;
    }

    Evaluator open(KeyBuffer partition, Workspace workspace) throws Exception;

    /**
     * One end of a frame.
     *
     * @param rows the distance from the current row, in a ROWS frame
     * @param range compares a row with the end of the current row's frame, in a RANGE frame
     */
    record Bound(long rows, @Nullable GeneratedRecordComparator range) implements Serializable {

        /** Farther than any row, and far from overflowing. */
        public static final long UNBOUNDED = 1L << 60;

        private BoundTest open(KeyBuffer partition, ClassLoader loader) {
            if (range == null) {
                return (other, index, row) -> Long.compare(other - index, rows);
            }
            RecordComparator comparator = range.newInstance(loader);
            KeyBuffer.RowReader reader = partition.newReader();
            return (other, index, row) -> comparator.compare(reader.row(other), row);
        }

        /**
         * Says whether another row lies before, at or after this end of the current row's frame.
         */
        @FunctionalInterface
        private interface BoundTest {
            int of(long other, long index, RowData row) throws IOException;
        }
    }

    /** An aggregate of the rows between two bounds. */
    record Between(GeneratedAggsHandleFunction function, Bound lower, Bound upper)
            implements WindowFrame {

        @Override
        public Evaluator open(KeyBuffer partition, Workspace workspace) throws Exception {
            AggsHandleFunction aggregate = workspace.open(function);
            Bound.BoundTest lowerSide = lower.open(partition, workspace.classLoader());
            Bound.BoundTest upperSide = upper.open(partition, workspace.classLoader());
            KeyBuffer.RowReader reader = partition.newReader();
            return new Evaluator() {
                // The aggregate has taken in the rows from the start up to the end.
                private long start;
                private long end;
                private @Nullable RowData value;

                @Override
                public RowData of(long index, RowData row) throws Exception {
                    long size = partition.size();
                    long newStart = index == 0 ? 0 : start;
                    while (newStart < size && lowerSide.of(newStart, index, row) < 0) {
                        newStart++;
                    }
                    if (index == 0 || newStart != start) {
                        aggregate.setWindowSize((int) size);
                        aggregate.setAccumulators(aggregate.createAccumulators());
                        start = newStart;
                        end = newStart;
                        value = null;
                    }
                    for (; end < size && upperSide.of(end, index, row) <= 0; end++) {
                        aggregate.accumulate(reader.row(end));
                        value = null;
                    }
                    value = value == null ? aggregate.getValue() : value;
                    return value;
                }
            };
        }
    }

    /** LEAD or LAG. Flink's function gives its default once the current row is retracted. */
    record Offset(GeneratedAggsHandleFunction function, long rows) implements WindowFrame {

        @Override
        public Evaluator open(KeyBuffer partition, Workspace workspace) throws Exception {
            AggsHandleFunction aggregate = workspace.open(function);
            KeyBuffer.RowReader reader = partition.newReader();
            return (index, row) -> {
                if (index + rows >= 0 && index + rows < partition.size()) {
                    aggregate.accumulate(reader.row(index + rows));
                } else {
                    aggregate.retract(row);
                }
                return aggregate.getValue();
            };
        }
    }
}
