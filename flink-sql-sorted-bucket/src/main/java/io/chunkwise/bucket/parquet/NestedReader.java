package io.chunkwise.bucket.parquet;

import io.chunkwise.expression.vector.Vector;
import io.chunkwise.expression.vector.VectorRow;

import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;

import org.jspecify.annotations.Nullable;

import java.io.EOFException;
import java.io.IOException;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Assembles the arrays, maps and rows of one nested field from its primitive columns. */
final class NestedReader {

    private final FieldShape shape;
    private final List<NestedReader> children;

    /**
     * The columns beneath this field. The levels of any of them tell where the field is NULL, empty
     * or repeated.
     */
    private final List<Entries> leaves;

    NestedReader(FieldShape shape, Function<FieldShape.Leaf, LeafReader> open) {
        this.shape = shape;
        children = shape.children().stream().map(part -> new NestedReader(part, open)).toList();
        leaves =
                shape instanceof FieldShape.Leaf leaf
                        ? List.of(new Entries(open.apply(leaf), leaf.decoder().type()))
                        : children.stream().flatMap(child -> child.leaves.stream()).toList();
    }

    /** Fills the vector with whole rows' values. */
    void read(Vector out) throws IOException {
        for (int at = 0; at < out.size; at++) {
            out.set(at, next());
        }
    }

    private @Nullable Object next() throws IOException {
        if (shape instanceof FieldShape.Struct struct) {
            return nextStruct(struct);
        }
        if (shape instanceof FieldShape.ListOrMap repeated) {
            return nextCollection(repeated);
        }
        if (shape instanceof FieldShape.VariantField variant) {
            return children.get(0).next() instanceof RowData parts
                    ? Variants.assemble(parts, variant.partsType())
                    : null;
        }
        return leaves.isEmpty() ? null : leaves.get(0).take();
    }

    private @Nullable RowData nextStruct(FieldShape.Struct struct) throws IOException {
        if (leaves.get(0).definition() < struct.defined()) {
            skip();
            return null;
        }
        GenericRowData row = new GenericRowData(children.size());
        for (int field = 0; field < children.size(); field++) {
            row.setField(field, children.get(field).next());
        }
        return row;
    }

    private @Nullable Object nextCollection(FieldShape.ListOrMap repeated) throws IOException {
        int definition = leaves.get(0).definition();
        List<@Nullable Object> items = new ArrayList<>();
        if (definition <= repeated.defined()) {
            skip();
            if (definition < repeated.defined()) {
                return null;
            }
        } else {
            do {
                for (NestedReader part : children) {
                    items.add(part.next());
                }
            } while (leaves.get(0).repetition() == repeated.repeats());
        }
        if (repeated.type() instanceof ArrayType array) {
            // Flink casts the array to one of the element's class.
            Class<?> element = LogicalTypeUtils.toInternalConversionClass(array.getElementType());
            return new GenericArrayData(
                    items.toArray((Object[]) Array.newInstance(element, items.size())));
        }
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        for (int at = 0; at < items.size(); at += 2) {
            map.put(items.get(at), items.get(at + 1));
        }
        return new GenericMapData(map);
    }

    private void skip() throws IOException {
        for (Entries leaf : leaves) {
            leaf.take();
        }
    }

    /** A column's entries, one at a time. */
    private static final class Entries {
        private final LeafReader reader;
        private final Vector values;
        private final VectorRow view;
        private final RowData.FieldGetter getter;
        private int at;
        private int count;

        Entries(LeafReader reader, LogicalType type) {
            this.reader = reader;
            this.values = new Vector(type);
            this.view = new VectorRow(new Vector[] {values});
            this.getter = RowData.createFieldGetter(type.copy(true), 0);
        }

        int definition() throws IOException {
            require();
            return reader.definitions[at];
        }

        /**
         * The next entry's repetition level. After the row group's last entry it is 0, as at the
         * start of a row.
         */
        int repetition() throws IOException {
            return fill() ? reader.repetitions[at] : 0;
        }

        @Nullable Object take() throws IOException {
            require();
            return getter.getFieldOrNull(view.at(at++));
        }

        private void require() throws IOException {
            if (!fill()) {
                throw new EOFException("a nested column ends before its last row");
            }
        }

        private boolean fill() throws IOException {
            if (at == count) {
                at = 0;
                count = (int) Math.min(reader.entriesLeft(), reader.definitions.length);
                reader.read(values.reset(count));
            }
            return at < count;
        }
    }
}
