package io.chunkwise.index.table;

import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.row.ArrowTypes;
import io.chunkwise.index.sink.LanceSink;
import io.chunkwise.index.source.LanceSource;

import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

import org.lance.operation.Overwrite;

import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Keeps vectors searchable when SQL copies them into a new table. Flink's ARRAY has no length, so
 * it is taken from the fixed-size list of the same name that the job reads from Lance.
 *
 * <p>A table that the catalog has just created, and that nothing was committed to, still counts as
 * new.
 */
record VectorLengths(DeclaredTable table) implements LanceSink.LengthFinder {

    @Override
    public Map<String, Integer> find(DataStream<?> input) throws IOException {
        Map<String, Integer> declared = LanceOptions.lengths(table.columns(), table.options());
        try (Snapshot existing = table.location().find()) {
            if (existing != null
                    && !(table.justCreated()
                            && existing.version() == 1
                            && existing.fragments().isEmpty())) {
                return declared;
            }
            Map<String, Integer> given =
                    existing == null ? declared : ArrowTypes.lengthsOf(existing.schema());
            Map<String, Integer> lengths =
                    lengthsFromSources(input.getTransformation().getTransitivePredecessors());
            lengths.putAll(given);
            if (existing != null && !lengths.equals(given)) {
                existing.commit(
                        Overwrite.builder()
                                .fragments(List.of())
                                .schema(StoredTable.schemaOf(table, lengths))
                                .build(),
                        Map.of());
            }
            lengths.putAll(declared);
            return lengths;
        }
    }

    private Map<String, Integer> lengthsFromSources(List<Transformation<?>> steps)
            throws IOException {
        Map<String, Set<Integer>> seen = new HashMap<>();
        boolean otherSources = false;
        for (Transformation<?> step : steps) {
            if (step instanceof SourceTransformation<?, ?, ?> read
                    && read.getSource() instanceof LanceSource source) {
                source.lengths()
                        .forEach(
                                (column, length) ->
                                        seen.computeIfAbsent(column, name -> new HashSet<>())
                                                .add(length));
            } else {
                otherSources |= step.getInputs().isEmpty();
            }
        }
        Map<String, Integer> lengths = new HashMap<>();
        // A union could add rows of any length.
        if (otherSources && steps.stream().anyMatch(UnionTransformation.class::isInstance)) {
            return lengths;
        }
        seen.forEach(
                (column, found) -> {
                    int length = found.iterator().next();
                    if (found.size() == 1
                            && length > 0
                            && isArrayOfNumbers(table.columns(), column)
                            && !isComputed(column, steps)) {
                        lengths.put(column, length);
                    }
                });
        return lengths;
    }

    static boolean isArrayOfNumbers(RowType columns, String column) {
        int position = columns.getFieldIndex(column);
        return position >= 0
                && columns.getTypeAt(position) instanceof ArrayType array
                && array.getElementType().is(LogicalTypeFamily.NUMERIC);
    }

    /** The planner describes a computed column as {@code EXPRESSION AS name}. */
    private static boolean isComputed(String column, List<Transformation<?>> steps) {
        Pattern alias = Pattern.compile(" AS " + Pattern.quote(column) + "[,\\]]");
        return steps.stream()
                .anyMatch(step -> alias.matcher(String.valueOf(step.getDescription())).find());
    }
}
