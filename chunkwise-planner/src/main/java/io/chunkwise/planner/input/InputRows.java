package io.chunkwise.planner.input;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How several inputs share one stream. A row holds the fields of every input, of which all but one
 * input's are NULL, and then that input's number.
 */
@Internal
public record InputRows(List<RowType> inputs) implements Serializable {
    public RowType type() {
        Stream<LogicalType> fields = inputs.stream().flatMap(input -> input.getChildren().stream());
        return RowType.of(
                false,
                Stream.concat(fields, Stream.of(new IntType()))
                        .map(type -> type.copy(true))
                        .toArray(LogicalType[]::new));
    }

    /** For each input, a view of its own fields. */
    List<ProjectedRowData> views() {
        return IntStream.range(0, inputs.size())
                .mapToObj(
                        input ->
                                ProjectedRowData.from(
                                        IntStream.range(firstField(input), firstField(input + 1))
                                                .toArray()))
                .toList();
    }

    /**
     * Where an input's fields start. For one past the last input, this is the position of the field
     * that holds the input's number.
     */
    public int firstField(int input) {
        return inputs.stream().limit(input).mapToInt(RowType::getFieldCount).sum();
    }
}
