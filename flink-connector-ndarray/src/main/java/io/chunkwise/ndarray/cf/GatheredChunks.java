package io.chunkwise.ndarray.cf;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.ElementType.Kind;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.core.fs.Path;

import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * A variable of a ragged array, rearranged to have one index for each row of the flattened dataset;
 * see {@link Ragged}. A station's value is thus repeated for each of its observations. Values stay
 * as stored, so they decode like the source's. A row without a value gets one that means "missing".
 */
final class GatheredChunks implements ChunkGrid {

    private static final ElementType INT64 = new ElementType(Kind.INT, Long.BYTES);

    /** Marks a missing string. Unicode reserves these code points as noncharacters. */
    private static final String NO_TEXT = "\uffff\ufffe";

    private final Path file;
    private final Field source;
    private final int axis;
    private final long rows;
    private final RaggedIndexes.Mapping mapping;
    private final CellPicker picker;
    private final ElementType type;
    private final int[] chunkShape;
    private final int cellsInRow;
    private final long missingInteger;

    private GatheredChunks(
            Storage storage,
            Path file,
            Field source,
            int axis,
            List<Dimension> dimensions,
            RaggedIndexes.Mapping mapping) {
        this.file = file;
        this.source = source;
        this.axis = axis;
        this.rows = dimensions.get(0).length();
        this.mapping = mapping;
        this.picker = new CellPicker(storage, source.variable(), axis);
        this.chunkShape =
                dimensions.stream()
                        .mapToInt(dimension -> (int) Math.max(1, dimension.length()))
                        .toArray();
        this.cellsInRow = (int) cellsInRow(dimensions);
        chunkShape[0] =
                (int)
                        Math.max(
                                1,
                                Math.min(
                                        rows,
                                        Integer.highestOneBit(
                                                CellPicker.MOST_PICKS / Math.max(1, cellsInRow))));
        long[] masked = source.missingIntegers();
        ElementType stored = source.type();
        boolean integral = stored.kind() == Kind.INT || stored.kind() == Kind.UINT;
        // With no fill value, every integer of the stored type may be data, so only a wider type
        // has a value to spare for "missing".
        this.type =
                source.kind() == ValueKind.TEXT
                        ? ElementType.TEXT
                        : integral && masked.length == 0 && stored.width() < Long.BYTES
                                ? INT64
                                : stored;
        this.missingInteger =
                masked.length > 0
                        ? masked[0]
                        : type.kind() == Kind.INT
                                ? Long.MIN_VALUE
                                : -1L >>> (Long.SIZE - Byte.SIZE * type.width());
    }

    /**
     * The field's variable with its dimension at {@code axis} removed, and {@code rows} as its
     * first dimension.
     */
    static Variable variable(
            Storage storage,
            Path file,
            Field field,
            int axis,
            Dimension rows,
            RaggedIndexes.Mapping mapping) {
        List<Dimension> dimensions = new ArrayList<>(field.dimensions());
        dimensions.remove(axis);
        dimensions.add(0, rows);
        Variable stored = field.variable();
        if (stored.chunks().refusal().isPresent()
                || cellsInRow(dimensions) > Limits.MAX_ARRAY_LENGTH) {
            String reason =
                    stored.chunks()
                            .refusal()
                            .orElse(
                                    file
                                            + ": '"
                                            + field.name()
                                            + "' has more than the limit of 2^20 cells for each observation");
            ElementType type =
                    stored.type().kind() == Kind.CHARS ? ElementType.TEXT : stored.type();
            return new Variable(
                    field.name(),
                    dimensions,
                    type,
                    stored.attributes(),
                    List.of(),
                    ChunkGrid.refused(dimensions.size(), reason));
        }
        GatheredChunks chunks = new GatheredChunks(storage, file, field, axis, dimensions, mapping);
        List<Object> missing = new ArrayList<>(stored.missingValues());
        Map<String, Object> attributes = new LinkedHashMap<>(stored.attributes().values());
        attributes.remove("_Unsigned");
        if (chunks.type.kind() == Kind.TEXT) {
            missing.add(NO_TEXT);
        } else if (chunks.type.kind() != Kind.FLOAT) {
            LongStream.concat(
                            LongStream.of(field.missingIntegers()),
                            LongStream.of(chunks.missingInteger))
                    .mapToObj(
                            value ->
                                    chunks.type.kind() == Kind.INT
                                            ? Long.toString(value)
                                            : Long.toUnsignedString(value))
                    .forEach(value -> missing.add(new BigInteger(value)));
        }
        return new Variable(
                field.name(), dimensions, chunks.type, new Attributes(attributes), missing, chunks);
    }

    /** The type in the file. The gathered type may be wider, to make room for a missing value. */
    ElementType sourceType() {
        return source.type();
    }

    private static long cellsInRow(List<Dimension> dimensions) {
        return Box.whole(dimensions.subList(1, dimensions.size())).size();
    }

    /** The numbers of the rows in a chunk. */
    static long[] rowsOf(long chunk, int chunkLength, long rows) {
        return LongStream.range(chunk * chunkLength, Math.min(rows, (chunk + 1) * chunkLength))
                .toArray();
    }

    @Override
    public int[] chunkShape() {
        return chunkShape.clone();
    }

    @Override
    public long extraBytes(long chunks) {
        return picker.peakBytes() + 2L * Long.BYTES * chunkShape[0];
    }

    @Override
    public StoredChunk locate(long[] position) {
        return new StoredChunk.Computed(
                file, () -> gather(rowsOf(position[0], chunkShape[0], rows)));
    }

    private Cells gather(long[] indexes) throws IOException {
        mapping.apply(indexes);
        Cells target = Cells.allocate(type, chunkShape);
        for (int row = 0; row < indexes.length; row++) {
            for (int i = 0; indexes[row] == CellPicker.NONE && i < cellsInRow; i++) {
                putMissing(target, row * cellsInRow + i);
            }
        }
        Values text = new Values(1);
        picker.pick(
                indexes,
                (from, count, cells, position) -> {
                    for (int i = 0; i < cellsInRow; i++) {
                        int at = position + offsetInRow(cells, i);
                        int first = from * cellsInRow + i;
                        int end = first + count * cellsInRow;
                        if (type.kind() == Kind.TEXT) {
                            source.read(cells, at, 0, 1, text);
                            for (int to = first; to < end; to += cellsInRow) {
                                target.texts()[to] =
                                        text.nulls[0] ? NO_TEXT : (String) text.objects[0];
                            }
                        } else {
                            long bits = source.type().longAt(cells.bytes(), at);
                            for (int to = first; to < end; to += cellsInRow) {
                                type.putLong(target.bytes(), to * type.width(), bits);
                            }
                        }
                    }
                });
        return target;
    }

    private int offsetInRow(Cells cells, int cell) {
        int offset = 0;
        int rest = cell;
        for (int own = chunkShape.length - 1; own > 0; own--) {
            offset += rest % chunkShape[own] * cells.stride(own <= axis ? own - 1 : own);
            rest /= chunkShape[own];
        }
        return offset;
    }

    private void putMissing(Cells target, int cell) {
        switch (type.kind()) {
            case TEXT -> target.texts()[cell] = NO_TEXT;
            case FLOAT -> type.putDouble(target.bytes(), cell * type.width(), Double.NaN);
            default -> type.putLong(target.bytes(), cell * type.width(), missingInteger);
        }
    }

    @Override
    public Cells fill() {
        throw new IllegalStateException("Every chunk of rows is computed.");
    }
}
