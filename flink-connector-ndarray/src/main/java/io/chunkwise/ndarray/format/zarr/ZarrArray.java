package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.zarr.commit.StoreView;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.core.fs.Path;

import com.fasterxml.jackson.databind.JsonNode;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.LongStream;

/** Makes a variable of an array's metadata. A subclass knows one version's spelling of it. */
abstract class ZarrArray {

    private final StoreView view;
    final Storage storage;
    final Path folder;
    final JsonNode metadata;
    final Attributes attributes;

    ZarrArray(StoreView view, Path folder, JsonNode metadata, Attributes attributes) {
        this.view = view;
        this.storage = view.files().storage();
        this.folder = folder;
        this.metadata = metadata;
        this.attributes = attributes;
    }

    /** A name for each dimension, or null where it has none; empty if none has one. */
    abstract List<?> dimensionNames();

    abstract ZarrType type() throws IOException;

    abstract FileChunks chunks(ZarrType type, int rank) throws IOException;

    /** Stored values that mean "missing", beside the plain ones in the attributes. */
    abstract List<Object> missingValues(ZarrType type) throws IOException;

    /** Fails only if the shape is unknown. Any other problem refuses just this variable. */
    final Variable toVariable(String name) throws IOException {
        long[] shape = ZarrJson.integers(metadata, "shape", 0);
        if (Limits.product(shape) > Limits.MAX_CELLS) {
            throw new IOException(
                    "the shape "
                            + Arrays.toString(shape)
                            + " has more than the limit of 2^60 cells");
        }
        List<?> names = dimensionNames();
        if (!names.isEmpty() && names.size() != shape.length) {
            throw new IOException(
                    "the dimension names "
                            + names
                            + " do not match the shape "
                            + Arrays.toString(shape));
        }
        List<Dimension> dimensions = new ArrayList<>();
        for (int axis = 0; axis < shape.length; axis++) {
            String dimension =
                    !names.isEmpty() && names.get(axis) instanceof String given
                            ? given
                            : "dim_" + axis;
            dimensions.add(new Dimension(dimension, shape[axis]));
        }
        ZarrType type = ZarrType.plain(ElementType.OPAQUE);
        List<Object> missing = new ArrayList<>();
        ChunkGrid chunks;
        try {
            type = type();
            if (type.complex()) {
                dimensions.add(new Dimension("complex", 2));
            }
            if (type.hasNotATime()) {
                missing.add(Long.MIN_VALUE);
            }
            missing.addAll(missingValues(type));
            FileChunks stored = chunks(type, shape.length);
            chunks = shape.length == 0 ? stored : new CommittedChunks(stored, view, shape);
        } catch (IOException e) {
            chunks = ChunkGrid.refused(dimensions.size(), folder + ": " + e.getMessage());
        }
        Attributes described = type.describe(attributes);
        // Our sink marks such a variable with its own attribute, because dtype=bool in the store
        // would make xarray show a missing boolean as true.
        if (Objects.equals(attributes.get(ZarrStore.BOOLEAN_ATTRIBUTE), true)) {
            described = described.with("dtype", "bool");
        }
        return new Variable(name, dimensions, type.element(), described, missing, chunks);
    }

    /** Names chunks as {@code prefix0.1.2}, with the separator in the dots' place. */
    final ZarrChunks.Keys keys(String prefix, String separator) throws IOException {
        if (!separator.equals(".") && !separator.equals("/")) {
            throw new IOException(
                    "the chunk key separator '" + separator + "' is neither '.' nor '/'");
        }
        return position -> {
            StringJoiner key = new StringJoiner(separator);
            if (!prefix.isEmpty()) {
                key.add(prefix);
            }
            LongStream.of(position).forEach(index -> key.add(Long.toString(index)));
            return Storage.child(folder, key.length() == 0 ? "0" : key.toString());
        };
    }

    /** A chunk shape, which has the array's rank and is not yet checked for size. */
    static long[] chunkShape(JsonNode object, String member, int rank) throws IOException {
        long[] shape = ZarrJson.integers(object, member, 1);
        if (shape.length != rank) {
            throw new IOException(
                    "'"
                            + member
                            + "' has "
                            + shape.length
                            + " entries for "
                            + rank
                            + " dimensions");
        }
        return shape;
    }
}
