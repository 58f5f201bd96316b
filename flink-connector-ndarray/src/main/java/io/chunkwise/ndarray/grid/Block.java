package io.chunkwise.ndarray.grid;

import io.chunkwise.core.prefetch.Piece;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * A box of the grid with the cells of every variable that is read.
 *
 * @param regions one for each of the {@link BlockLoader}'s placements
 */
@Internal
public record Block(Box box, List<Region> regions) implements Piece.Content {

    @Override
    public long heldBytes() {
        return regions.stream().mapToLong(region -> region.cells().heldBytes()).sum();
    }

    @Override
    public void close() {
        regions.forEach(region -> region.cells().close());
    }
}
