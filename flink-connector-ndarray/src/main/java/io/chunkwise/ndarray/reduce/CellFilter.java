package io.chunkwise.ndarray.reduce;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.List;

/** Exactly the cells for which a predicate is TRUE. Negations are inside the leaves. */
@Internal
public sealed interface CellFilter extends Serializable {

    CellFilter ALL = new And(List.of());

    /** Later parts see only the cells that earlier ones accept. */
    record And(List<CellFilter> parts) implements CellFilter {}

    /** Later parts see only the cells that earlier ones reject. */
    record Or(List<CellFilter> parts) implements CellFilter {}

    /** A numeric column's values in certain ranges. */
    record InRanges(String column, ValueRanges ranges, boolean acceptsNull) implements CellFilter {}

    /** A boolean formula, evaluated once for each cell of its columns' own dimensions. */
    record Computed(Formula formula) implements CellFilter {}
}
