package io.chunkwise.ndarray.schema;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;

import java.io.Serializable;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Remembers each column's GRIB step type: whether it is a value at an instant or a statistic over a
 * period. GRIB gives both one name, and a column must not mix them. The first dataset that has a
 * column decides its type. The types seen during planning are serialized with the table, so readers
 * check every later dataset against them. Thread-safe.
 */
@Internal
public final class StepTypes implements Serializable {

    private static final long serialVersionUID = 1L;

    private record StepTypeInFile(String stepType, String file) implements Serializable {}

    private final ConcurrentHashMap<String, StepTypeInFile> byColumn = new ConcurrentHashMap<>();

    /** Refuses a dataset in which a column has another step type than in the earlier ones. */
    void require(Grid grid) {
        for (Column column : grid.columns()) {
            String stepType =
                    column.origin() instanceof Origin.Stored stored
                            ? stored.field().variable().attributes().text("GRIB_stepType")
                            : "";
            StepTypeInFile own = new StepTypeInFile(stepType, grid.dataset().path().toString());
            StepTypeInFile other =
                    stepType.isEmpty() ? null : byColumn.putIfAbsent(column.name(), own);
            if (other != null && !other.stepType().equals(stepType)) {
                throw new ValidationException(
                        String.format(
                                "'%1$s' is %2$s in %3$s, but %4$s in %5$s. Declare '%1$s_%2$s' or '%1$s_%4$s' instead.",
                                column.name(),
                                other.stepType(),
                                other.file(),
                                stepType,
                                own.file()));
            }
        }
    }
}
