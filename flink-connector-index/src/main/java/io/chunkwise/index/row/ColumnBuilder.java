package io.chunkwise.index.row;

import org.apache.flink.table.data.ArrayData;

import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.BitSet;
import java.util.List;

/** Appends Flink's values to the buffers of one Arrow column. */
abstract class ColumnBuilder {

    /** The column's name, with those of the columns that it is nested in. */
    final String name;

    private final boolean nullable;
    private final BitSet nulls = new BitSet();
    private int count;

    ColumnBuilder(String name, boolean nullable) {
        this.name = name;
        this.nullable = nullable;
    }

    abstract void appendValue(Object value) throws IOException;

    /** Appends what takes the place of a value under a NULL. */
    abstract void appendPlaceholder();

    /** Hands over the buffers that follow the validity bits, and those of nested columns. */
    abstract void finishValues(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers);

    /** Appends all the elements at once and returns true, if this column knows how. */
    boolean appendInBulk(ArrayData elements) {
        return false;
    }

    final void append(@Nullable Object value) throws IOException {
        if (value != null) {
            appendValue(value);
        } else if (nullable) {
            nulls.set(count);
            appendPlaceholder();
        } else {
            throw new IOException("The column '" + name + "' cannot store a NULL.");
        }
        count++;
    }

    final void appendAll(ArrayData elements, ArrayData.ElementGetter getter) throws IOException {
        if (appendInBulk(elements)) {
            count += elements.size();
        } else {
            for (int i = 0; i < elements.size(); i++) {
                append(getter.getElementOrNull(elements, i));
            }
        }
    }

    /** Fills the place of a value whose parent is NULL. */
    final void skip() {
        appendPlaceholder();
        count++;
    }

    final int count() {
        return count;
    }

    final void finish(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
        ArrowBatches.startColumn(count, nulls, nodes, buffers);
        finishValues(nodes, buffers);
        count = 0;
    }
}
