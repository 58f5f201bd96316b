package io.chunkwise.ndarray.source.reader;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import java.io.Serializable;
import java.time.Duration;

/**
 * Where watermarks come from.
 *
 * @param column the column that holds the rows' time. Unless it is a stored time with at most one
 *     dimension, no split's earliest time is known, so the watermark moves only while there is no
 *     work.
 * @param strategy gives the watermark that rows call for
 */
@Internal
public record EventTime(String column, WatermarkStrategy<RowData> strategy)
        implements Serializable {

    /** Watermarks that trail a timestamp column of the rows. */
    public static EventTime of(RowType rows, String column, Duration lateness) {
        int index = rows.getFieldIndex(column);
        if (index < 0 || !rows.getTypeAt(index).is(LogicalTypeFamily.TIMESTAMP)) {
            throw new ValidationException(
                    "The event time '" + column + "' is no timestamp column.");
        }
        int precision = LogicalTypeChecks.getPrecision(rows.getTypeAt(index));
        return new EventTime(
                column,
                WatermarkStrategy.<RowData>forBoundedOutOfOrderness(lateness)
                        .withTimestampAssigner(
                                (row, none) ->
                                        row.isNullAt(index)
                                                ? none
                                                : row.getTimestamp(index, precision)
                                                        .getMillisecond()));
    }
}
