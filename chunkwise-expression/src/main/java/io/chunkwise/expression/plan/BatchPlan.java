package io.chunkwise.expression.plan;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.List;

/**
 * Steps that each take cells and pass some on, and what becomes of the cells after the last.
 *
 * <p>Columns are numbered across the whole plan. The source's columns come first, and each join
 * adds the columns of its table. There is no step for a projection: an expression is written out
 * where it is used, and equal expressions are computed once.
 */
@Internal
public record BatchPlan(List<Step> steps, Result result) implements Serializable {
    /** The joins, in the order of their tables. */
    public List<Step.Join> joins() {
        return steps.stream()
                .filter(Step.Join.class::isInstance)
                .map(Step.Join.class::cast)
                .toList();
    }
}
