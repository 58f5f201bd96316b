package io.chunkwise.index.sink;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.List;

/**
 * How a sink's input changes the rows that a table already has.
 *
 * @param key the columns by which a new row replaces an old one; empty if none does
 */
@Internal
public record Changes(List<String> key, Statement statement) implements Serializable {

    /** Rows are only added. */
    public static final Changes NONE = new Changes(List.of(), Statement.INSERT);

    /**
     * The rows of an UPDATE or a DELETE end with two more fields: the version that the statement
     * scanned, and the row's fragment and position among the live rows there.
     */
    public enum Statement {
        INSERT,
        UPDATE,
        DELETE
    }

    public Changes {
        key = List.copyOf(key);
    }

    boolean affectExistingRows() {
        return !equals(NONE);
    }

    /** Whether the input's rows replace and delete others by their keys. */
    boolean areByKey() {
        return !key.isEmpty() && statement != Statement.DELETE;
    }
}
