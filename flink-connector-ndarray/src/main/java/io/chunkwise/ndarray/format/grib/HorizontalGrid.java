package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Limits;

import java.util.List;
import java.util.Optional;

/** Where a field's points are. Equal grids have the same points in the same order. */
interface HorizontalGrid {

    /** The number of 64-bit cells that fit in the largest allowed chunk. */
    long MOST_POINTS = Limits.MAX_CHUNK_BYTES / Double.BYTES;

    /** The dimensions, rows first. Indexes count from where the field's scanning order starts. */
    List<Dimension> dimensions();

    /** Always includes {@code latitude} and {@code longitude}. */
    List<Coordinate> coordinates();

    /** The attributes of a CF grid mapping; none for plain latitudes and longitudes. */
    default Attributes mapping() {
        return Attributes.NONE;
    }

    default Optional<String> unsupported() {
        return points() <= MOST_POINTS
                ? Optional.empty()
                : Optional.of("a grid of more than the limit of 2^27 points");
    }

    default int[] shape() {
        return dimensions().stream().mapToInt(dimension -> (int) dimension.length()).toArray();
    }

    default long points() {
        return Limits.product(dimensions().stream().mapToLong(Dimension::length).toArray());
    }

    /** A grid that is known only by its name. */
    record Unsupported(String name) implements HorizontalGrid {

        @Override
        public List<Dimension> dimensions() {
            return List.of();
        }

        @Override
        public List<Coordinate> coordinates() {
            return List.of();
        }

        @Override
        public Optional<String> unsupported() {
            return Optional.of(name);
        }
    }
}
