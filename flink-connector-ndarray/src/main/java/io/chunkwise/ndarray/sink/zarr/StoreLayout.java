package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.model.Dimension;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A table's arrays together with their shape and chunking in a store.
 *
 * @param chunkings how the arrays that are there already are cut, by name
 */
@Internal
public record StoreLayout(
        Path path, StoreSpec spec, Extent extent, Map<String, Chunking> chunkings) {

    private static final int COORDINATE_CHUNK = 1 << 14;

    public StoreLayout withExtent(Extent newExtent) {
        return new StoreLayout(path, spec, newExtent, chunkings);
    }

    /**
     * The variables, grouped by their dimensions and chunking. A store that the sink made has one
     * set.
     */
    public List<TileSet> tileSets() {
        Map<List<Object>, List<ArraySpec>> alike = new LinkedHashMap<>();
        for (ArraySpec variable : spec.variables()) {
            alike.computeIfAbsent(
                            List.of(chunking(variable), Set.copyOf(variable.coding().axes())),
                            key -> new ArrayList<>())
                    .add(variable);
        }
        return alike.values().stream()
                .map(variables -> new TileSet(path, variables, chunking(variables.get(0))))
                .toList();
    }

    /** A coordinate, as a grid of its own with one dimension. */
    public TileSet coordinate(int axis) {
        ArraySpec coordinate = spec.coordinates().get(axis);
        return new TileSet(path, List.of(coordinate), chunking(coordinate));
    }

    public void write(DataOutputView out) throws IOException {
        extent.write(out);
        out.writeInt(chunkings.size());
        for (Map.Entry<String, Chunking> array : chunkings.entrySet()) {
            out.writeUTF(array.getKey());
            array.getValue().write(out);
        }
    }

    public static StoreLayout read(Path path, StoreSpec spec, DataInputView in) throws IOException {
        Extent extent = Extent.read(in);
        Map<String, Chunking> chunkings = new HashMap<>();
        for (int count = in.readInt(); count > 0; count--) {
            chunkings.put(in.readUTF(), Chunking.read(in));
        }
        return new StoreLayout(path, spec, extent, chunkings);
    }

    /** The dimensions that an array's {@link ArrayCoding#axes} refer to. */
    List<Dimension> dimensions(ArraySpec array) {
        List<Dimension> all =
                IntStream.range(0, spec.dimensions().size())
                        .mapToObj(
                                axis ->
                                        new Dimension(
                                                spec.dimensions().get(axis),
                                                extent.shape().get(axis)))
                        .toList();
        int axis = spec.coordinates().indexOf(array);
        return axis < 0 ? all : List.of(all.get(axis));
    }

    Chunking chunking(ArraySpec array) {
        if (spec.scalars().contains(array)) {
            return Chunking.unsharded(List.of());
        }
        Chunking stored = chunkings.get(array.name());
        int axis = spec.coordinates().indexOf(array);
        if (stored != null || axis < 0) {
            return Objects.requireNonNullElse(stored, extent.chunking());
        }
        // Only the first dimension can grow.
        long length = axis == 0 ? COORDINATE_CHUNK : Math.max(1, extent.shape().get(axis));
        return Chunking.unsharded(List.of((int) Math.min(length, COORDINATE_CHUNK)));
    }
}
