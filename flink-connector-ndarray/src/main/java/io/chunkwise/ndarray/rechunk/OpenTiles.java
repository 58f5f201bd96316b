package io.chunkwise.ndarray.rechunk;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** The tiles of a box, while they are filled. Not thread-safe. */
final class OpenTiles implements AutoCloseable {

    /**
     * Tiles share arrays of about this size. The pool of {@link Bytes} reuses such arrays from
     * group to group, and with few large arrays the garbage collector wastes little by rounding
     * each up to whole regions.
     */
    private static final int SLAB_BYTES = 8 << 20;

    private final Box positions;
    private final int[] tileShape;
    private final int[] gridStrides;
    private final List<CellKind> kinds;
    private final int tileCells;
    private final List<List<Cells>> tiles = new ArrayList<>();
    private final List<Bytes> slabs = new ArrayList<>();
    private final BitSet touched = new BitSet();

    OpenTiles(Box positions, int[] tileShape, List<CellKind> kinds) {
        this.positions = positions;
        this.tileShape = tileShape;
        this.gridStrides =
                Cells.packedStrides(
                        positions.axes().stream().mapToInt(axis -> (int) axis.size()).toArray(), 1);
        this.kinds = kinds;
        this.tileCells = IntStream.of(tileShape).reduce(1, Math::multiplyExact);
        for (long tile = 0; tile < positions.size(); tile++) {
            tiles.add(new ArrayList<>());
        }
        kinds.forEach(kind -> allocate(kind.type()));
    }

    /** Copies the cells of a patch that lies inside the tiles. */
    void add(Patch patch) {
        Box reached = patch.box().tiles(tileShape);
        int[] to = new int[tileShape.length];
        for (long ordinal = 0, count = reached.size(); ordinal < count; ordinal++) {
            long[] position = reached.get(ordinal);
            Patch part = patch.within(position, tileShape);
            int number = 0;
            for (int axis = 0; axis < to.length; axis++) {
                to[axis] = (int) (part.origin()[axis] % tileShape[axis]);
                number += (int) (position[axis] - positions.axis(axis).first()) * gridStrides[axis];
            }
            if (!touched.get(number) && part.cellCount() < tileCells) {
                clear(number);
            }
            touched.set(number);
            for (int variable = 0; variable < kinds.size(); variable++) {
                part.copyTo(
                        variable,
                        tiles.get(number).get(variable),
                        to,
                        kinds.get(variable).type().width());
            }
        }
    }

    void handOver(Rechunker.TileConsumer consumer) throws IOException, InterruptedException {
        for (int number = 0; number < tiles.size(); number++) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (!touched.get(number)) {
                clear(number);
            }
            consumer.accept(positions.get(number), tiles.get(number), !touched.get(number));
        }
    }

    @Override
    public void close() {
        slabs.forEach(Bytes::close);
    }

    private void clear(int number) {
        for (int variable = 0; variable < kinds.size(); variable++) {
            kinds.get(variable).clear(tiles.get(number).get(variable), tileCells);
        }
    }

    private void allocate(ElementType type) {
        if (type.kind() == ElementType.Kind.TEXT) {
            tiles.forEach(tile -> tile.add(Cells.allocate(type, tileShape)));
            return;
        }
        int[] strides = Cells.packedStrides(tileShape, type.width());
        int bytes = Math.multiplyExact(tileCells, type.width());
        int perSlab = Math.max(1, Math.min(tiles.size(), SLAB_BYTES / bytes));
        for (int number = 0; number < tiles.size(); number++) {
            if (number % perSlab == 0) {
                slabs.add(Bytes.allocate(perSlab * bytes));
            }
            Bytes slab = slabs.get(slabs.size() - 1);
            tiles.get(number).add(Cells.of(slab.borrow(number % perSlab * bytes, bytes), strides));
        }
    }
}
