package io.chunkwise.cli.netcdf;

import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.cli.dataset.Recoding;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.ElementType.Kind;
import io.chunkwise.ndarray.rechunk.CellSource;
import io.chunkwise.ndarray.rechunk.Patch;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Gives variables types that NetCDF-3 has. Many readers, GDAL among them, do not open CDF-5, so its
 * types are used only for 64-bit integers that cannot be narrowed.
 */
final class ClassicTypes {

    static final ElementType CHAR = new ElementType(Kind.CHARS, 1);

    private static final long LARGEST_EXACT_DOUBLE = 1L << 53;

    private ClassicTypes() {}

    /**
     * @param narrow whether 64-bit integers may take another type that holds their values
     */
    static OutputVariable of(OutputVariable variable, boolean narrow) throws IOException {
        ElementType type = variable.type();
        Attributes attributes = variable.attributes();
        return switch (type.kind()) {
            case BOOL ->
                    withType(
                            variable,
                            new ElementType(Kind.INT, 1),
                            attributes.with("dtype", "bool"));
            case FLOAT ->
                    type.width() < Float.BYTES
                            ? Recoding.toFloats(variable, Recoding.FLOAT32)
                            : variable;
            case INT, UINT -> {
                if (type.width() == Long.BYTES) {
                    yield narrow && !variable.field().isPacked()
                            ? toNarrowerType(variable)
                            : variable;
                }
                boolean unsigned = variable.field().type().kind() == Kind.UINT;
                yield type.kind() == Kind.INT
                        ? variable
                        : withType(
                                variable,
                                new ElementType(Kind.INT, type.width()),
                                attributes.with("_Unsigned", Boolean.toString(unsigned)));
            }
            case CHARS, UNICODE, TEXT, OPAQUE -> type.equals(CHAR) ? variable : charArray(variable);
        };
    }

    private static OutputVariable withType(
            OutputVariable variable, ElementType type, Attributes attributes) {
        return new OutputVariable(
                variable.name(), variable.dimensions(), type, attributes, variable.cells());
    }

    private static OutputVariable toNarrowerType(OutputVariable variable) throws IOException {
        OutputVariable counts =
                variable.withAttributes(Recoding.without(variable.attributes(), Set.of("units")));
        boolean unsigned = variable.field().type().kind() == Kind.UINT;
        LongAccumulator furthest = new LongAccumulator(Math::max, 0);
        counts.forEach(
                (start, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        long value = values.nulls[i] ? 0 : values.longs[i];
                        furthest.accumulate(
                                value == Long.MIN_VALUE || (unsigned && value < 0)
                                        ? Long.MAX_VALUE
                                        : Math.abs(value));
                    }
                });
        // The least int32 marks what is missing, and the next is NetCDF's default fill.
        if (furthest.get() < Integer.MAX_VALUE) {
            return Recoding.toIntegers(variable, Recoding.INT32, variable.canBeMissing());
        }
        // xarray multiplies a time that is a float up to nanoseconds, which rounds short units.
        boolean wholeSeconds =
                variable.field().kind() == ValueKind.TIME
                        && !variable.attributes()
                                .text("units")
                                .matches("(?is)\\s*(milli|micro|nano|[mun]s).*");
        return wholeSeconds && furthest.get() <= LARGEST_EXACT_DOUBLE
                ? Recoding.toFloats(variable, Recoding.FLOAT64)
                : variable;
    }

    /**
     * Stores strings as characters along a further dimension, which is as long as the longest
     * string.
     */
    private static OutputVariable charArray(OutputVariable variable) throws IOException {
        LongAccumulator longest = new LongAccumulator(Math::max, 1);
        variable.cells()
                .read(
                        Box.whole(variable.dimensions()),
                        patch ->
                                forEachString(
                                        variable.type(),
                                        patch,
                                        (text, ordinal) -> longest.accumulate(text.length)));
        // A char's fill value is one character, so a string's fill value goes into missing_value.
        Attributes attributes =
                Recoding.without(variable.attributes(), Set.of(OutputVariable.FILL_VALUE));
        if (variable.attributes().get(OutputVariable.FILL_VALUE) instanceof String fill) {
            attributes = attributes.with("missing_value", fill);
        }
        int length = (int) longest.get();
        return new OutputVariable(
                variable.name(),
                Stream.concat(
                                variable.dimensions().stream(),
                                Stream.of(new Dimension("string" + length, length)))
                        .toList(),
                CHAR,
                variable.type().kind() == Kind.CHARS
                        ? attributes
                        : attributes.with("_Encoding", "utf-8"),
                new Characters(variable, length));
    }

    private static void forEachString(
            ElementType type, Patch patch, ObjIntConsumer<byte[]> consumer) throws IOException {
        Cells cells = patch.variables().get(0);
        patch.forEachLine(
                0,
                Integer.MAX_VALUE,
                (position, stride, count, ordinal) -> {
                    for (int i = 0, at = position; i < count; i++, at += stride) {
                        consumer.accept(
                                type.kind() == Kind.CHARS
                                        ? Arrays.copyOfRange(cells.bytes(), at, at + type.width())
                                        : (type.kind() == Kind.TEXT
                                                        ? cells.texts()[at]
                                                        : type.stringAt(cells.bytes(), at))
                                                .getBytes(UTF_8),
                                ordinal + i);
                    }
                });
    }

    private record Characters(OutputVariable strings, int length) implements CellSource {

        @Override
        public long decodedLength(int axis, long start, long end) {
            return axis < strings.dimensions().size()
                    ? strings.cells().decodedLength(axis, start, end)
                    : length;
        }

        @Override
        public void read(Box box, Patch.Consumer consumer) throws IOException {
            int rank = strings.dimensions().size();
            int first = (int) box.axis(rank).first();
            int count = (int) box.axis(rank).end() - first;
            strings.cells()
                    .read(
                            new Box(box.axes().subList(0, rank)),
                            patch -> {
                                long[] origin = Arrays.copyOf(patch.origin(), rank + 1);
                                int[] shape = Arrays.copyOf(patch.shape(), rank + 1);
                                origin[rank] = first;
                                shape[rank] = count;
                                byte[] characters =
                                        new byte[Math.multiplyExact(patch.cellCount(), count)];
                                forEachString(
                                        strings.type(),
                                        patch,
                                        (text, ordinal) ->
                                                System.arraycopy(
                                                        Arrays.copyOf(text, length),
                                                        first,
                                                        characters,
                                                        ordinal * count,
                                                        count));
                                consumer.accept(
                                        new Patch(
                                                origin,
                                                shape,
                                                List.of(
                                                        Cells.of(
                                                                Bytes.wrap(characters),
                                                                Cells.packedStrides(shape, 1)))));
                            });
        }
    }
}
