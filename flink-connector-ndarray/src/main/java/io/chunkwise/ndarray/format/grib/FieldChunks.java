package io.chunkwise.ndarray.format.grib;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.StoredChunk;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * A variable's GRIB fields as its chunks. Where the file has no field for a combination of time,
 * step, level and so on, the cells are missing.
 */
final class FieldChunks implements ChunkGrid {

    private final InputFile file;
    private final String name;
    private final ElementType type;
    private final int leadingDimensions;
    private final long[] shape;
    private final int[] chunkShape;
    private final Map<List<Long>, List<GribField>> fields;

    /**
     * @param axes the axes of the dimensions that come before the horizontal grid's
     */
    FieldChunks(
            InputFile file,
            String name,
            ElementType type,
            List<Dimension> dimensions,
            List<FieldAxis<?>> axes,
            List<GribField> fields) {
        this.file = file;
        this.name = name;
        this.type = type;
        this.leadingDimensions = axes.size();
        this.shape = dimensions.stream().mapToLong(Dimension::length).toArray();
        this.chunkShape = new int[shape.length];
        Arrays.setAll(chunkShape, axis -> axis < leadingDimensions ? 1 : (int) shape[axis]);
        this.fields =
                VariableNames.grouped(
                        fields,
                        field -> axes.stream().map(axis -> axis.indexOf(field.product())).toList());
    }

    @Override
    public int[] chunkShape() {
        return chunkShape.clone();
    }

    @Override
    public int[] fileShape() {
        return ContiguousChunks.spanning(shape);
    }

    @Override
    public @Nullable StoredChunk locate(long[] position) throws IOException {
        List<GribField> candidates =
                fields.get(LongStream.of(position).limit(leadingDimensions).boxed().toList());
        if (candidates == null) {
            return null;
        }
        GribField field = candidates.get(0);
        return file.chunk(
                field.data().offset(),
                field.data().length(),
                stored ->
                        requireRepeatsEqual(
                                field.decode(stored, type, leadingDimensions), candidates));
    }

    /**
     * Returns the first field's cells, and fails if another field at the same position differs.
     * Real files repeat fields, as GFS does its first totals of rain.
     */
    private Cells requireRepeatsEqual(Cells first, List<GribField> candidates) throws IOException {
        for (GribField other : candidates.subList(1, candidates.size())) {
            Bytes stored = file.read(other.data().offset(), other.data().length());
            try (Cells repeated = other.decode(stored, type, leadingDimensions)) {
                if (!other.scanning().equals(candidates.get(0).scanning())
                        || !Arrays.equals(
                                first.bytes(),
                                first.offset(),
                                first.offset() + (int) first.heldBytes(),
                                repeated.bytes(),
                                repeated.offset(),
                                repeated.offset() + (int) repeated.heldBytes())) {
                    first.close();
                    throw conflict(candidates.get(0), other);
                }
            }
        }
        return first;
    }

    private IOException conflict(GribField one, GribField other) {
        Product product = one.product();
        return new IOException(
                String.format(
                        Locale.ROOT,
                        "two different messages hold '%s' for the time %s, the step %s h and %s %s. Their data is at bytes %d and %d",
                        name,
                        Instant.ofEpochSecond(product.period().reference()),
                        (double) product.period().end() / Period.SECONDS_PER_HOUR,
                        product.level().type(),
                        product.level().value(),
                        one.data().offset(),
                        other.data().offset()));
    }

    @Override
    public Cells fill() {
        byte[] missing = new byte[type.width()];
        type.putDouble(missing, 0, Double.NaN);
        return Cells.repeating(missing, shape.length);
    }
}
