package io.chunkwise.index.row;

import io.chunkwise.index.dataset.ArrowMemory;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryArrayData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The builders of list, struct and map columns. */
final class NestedBuilders {

    private NestedBuilders() {}

    static ColumnBuilder of(String name, Field field, LogicalType declared, boolean nullRows) {
        return switch (field.getType().getTypeID()) {
            case Struct -> new Structs(name, field, (RowType) declared, nullRows);
            case Map -> new Maps(name, field, ArrowTypes.entryOf(declared), nullRows);
            default -> new Lists(name, field, ((ArrayType) declared).getElementType(), nullRows);
        };
    }

    static void checkLength(String column, int expected, int actual) throws IOException {
        if (actual != expected) {
            throw new IOException(
                    "The column '"
                            + column
                            + "' has length "
                            + expected
                            + ", but a row has length "
                            + actual
                            + ".");
        }
    }

    private static final class Lists extends ColumnBuilder {
        private static final int VARIABLE = -1;

        private final ColumnBuilder elements;
        private final ArrayData.ElementGetter getter;
        private final boolean floats;
        private final Offsets offsets;
        private final int length;

        Lists(String name, Field field, LogicalType element, boolean nullRows) {
            super(name, field.isNullable());
            this.elements = ColumnBuilders.of(name, field.getChildren().get(0), element, nullRows);
            this.getter = ArrayData.createElementGetter(element.copy(true));
            this.floats = element.is(LogicalTypeRoot.FLOAT);
            this.offsets =
                    new Offsets(
                            field.getType() instanceof ArrowType.LargeList
                                    ? Long.BYTES
                                    : Integer.BYTES);
            this.length =
                    field.getType() instanceof ArrowType.FixedSizeList list
                            ? list.getListSize()
                            : VARIABLE;
        }

        @Override
        void appendValue(Object value) throws IOException {
            ArrayData array = (ArrayData) value;
            if (floats && array instanceof GenericArrayData generic && generic.isPrimitiveArray()) {
                // Two copies of an embedding cost less than boxing each of its elements.
                array = BinaryArrayData.fromPrimitiveArray(generic.toFloatArray());
            }
            elements.appendAll(array, getter);
            if (length == VARIABLE) {
                offsets.add(elements.count());
            } else {
                checkLength(name, length, array.size());
            }
        }

        @Override
        void appendPlaceholder() {
            if (length == VARIABLE) {
                offsets.add(elements.count());
            }
            for (int i = 0; i < length; i++) {
                elements.skip();
            }
        }

        @Override
        void finishValues(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
            if (length == VARIABLE) {
                buffers.add(offsets.finish());
            }
            elements.finish(nodes, buffers);
        }
    }

    /** Matches fields by name and not by position, so it can also build a whole row. */
    static final class Structs extends ColumnBuilder {
        private final ColumnBuilder[] fields;
        private final RowData.FieldGetter[] getters;

        Structs(String name, Field struct, RowType declared, boolean nullRows) {
            super(name, struct.isNullable() && nullRows);
            this.fields = new ColumnBuilder[struct.getChildren().size()];
            this.getters = new RowData.FieldGetter[fields.length];
            for (int i = 0; i < fields.length; i++) {
                Field field = struct.getChildren().get(i);
                int position = declared.getFieldIndex(field.getName());
                LogicalType type = declared.getTypeAt(position);
                String path = name.isEmpty() ? field.getName() : name + "." + field.getName();
                fields[i] = ColumnBuilders.of(path, field, type, nullRows);
                getters[i] = RowData.createFieldGetter(type.copy(true), position);
            }
        }

        @Override
        void appendValue(Object value) throws IOException {
            for (int i = 0; i < fields.length; i++) {
                fields[i].append(getters[i].getFieldOrNull((RowData) value));
            }
        }

        @Override
        void appendPlaceholder() {
            for (ColumnBuilder field : fields) {
                field.skip();
            }
        }

        @Override
        void finishValues(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
            for (ColumnBuilder field : fields) {
                field.finish(nodes, buffers);
            }
        }
    }

    private static final class Maps extends ColumnBuilder {
        private final Offsets offsets = new Offsets(Integer.BYTES);
        private final ColumnBuilder keys;
        private final ColumnBuilder values;
        private final ArrayData.ElementGetter keyGetter;
        private final ArrayData.ElementGetter valueGetter;

        Maps(String name, Field field, RowType entry, boolean nullRows) {
            super(name, field.isNullable());
            List<Field> parts = field.getChildren().get(0).getChildren();
            this.keys =
                    ColumnBuilders.of(name + ".key", parts.get(0), entry.getTypeAt(0), nullRows);
            this.values =
                    ColumnBuilders.of(name + ".value", parts.get(1), entry.getTypeAt(1), nullRows);
            this.keyGetter = ArrayData.createElementGetter(entry.getTypeAt(0).copy(true));
            this.valueGetter = ArrayData.createElementGetter(entry.getTypeAt(1).copy(true));
        }

        @Override
        void appendValue(Object value) throws IOException {
            keys.appendAll(((MapData) value).keyArray(), keyGetter);
            values.appendAll(((MapData) value).valueArray(), valueGetter);
            offsets.add(keys.count());
        }

        @Override
        void appendPlaceholder() {
            offsets.add(keys.count());
        }

        @Override
        void finishValues(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
            buffers.add(offsets.finish());
            // The struct of entries, which has no NULLs.
            nodes.add(new ArrowFieldNode(keys.count(), 0));
            buffers.add(ArrowMemory.ALLOCATOR.getEmpty());
            keys.finish(nodes, buffers);
            values.finish(nodes, buffers);
        }
    }
}
