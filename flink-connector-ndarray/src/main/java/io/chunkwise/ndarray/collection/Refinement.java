package io.chunkwise.ndarray.collection;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.DerivedChunks;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.MonotonicCoordinate;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.core.fs.Path;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Puts an image on a finer grid that covers the same ground, with a whole number of fine pixels in
 * each of its own. A fine pixel has the value of the pixel that it lies in.
 */
final class Refinement {

    private static final List<String> AXES = List.of("y", "x");

    /** How far apart, in fine pixels, the edges of two images may be and still be the same. */
    private static final double TOLERANCE = 1e-3;

    /**
     * A refined tile above this size is cut into several chunks, each of which decodes the source
     * tile again.
     */
    private static final long LARGEST_CHUNK_BYTES = 8 << 20;

    private Refinement() {}

    /** The number of pixels; 0 if the dataset is no image. */
    static long pixels(Dataset dataset) {
        return isImage(dataset) ? Box.whole(grid(dataset)).size() : 0;
    }

    /**
     * The image on the finer image's grid. It is returned unchanged if that grid does not divide
     * its pixels evenly or covers other ground.
     */
    static Dataset refine(Storage storage, Dataset image, Dataset finer) {
        if (!isImage(image) || !isImage(finer) || grid(image).equals(grid(finer))) {
            return image;
        }
        int[] factors = new int[AXES.size()];
        Arrays.setAll(
                factors,
                axis -> (int) (grid(finer).get(axis).length() / grid(image).get(axis).length()));
        if (IntStream.range(0, factors.length)
                        .anyMatch(
                                axis ->
                                        grid(image).get(axis).length() * factors[axis]
                                                != grid(finer).get(axis).length())
                || !AXES.stream()
                        .allMatch(
                                name ->
                                        coverSameGround(
                                                axis(image, name), axis(finer, name), factors))) {
            return image;
        }
        List<Variable> variables = new ArrayList<>();
        for (Variable variable : image.variables()) {
            variables.add(
                    AXES.contains(variable.name())
                            ? axis(finer, variable.name())
                            : new Variable(
                                    variable.name(),
                                    grid(finer),
                                    variable.type(),
                                    variable.attributes(),
                                    variable.missingValues(),
                                    new RepeatedPixels(storage, image.path(), variable, factors)));
        }
        return image.withVariables(variables);
    }

    /** Whether a transform places its pixels, and all its other variables are bands. */
    private static boolean isImage(Dataset dataset) {
        return dataset.dimensions().stream().map(Dimension::name).toList().equals(AXES)
                && AXES.stream().allMatch(name -> dataset.variable(name).isPresent())
                && dataset.variables().stream()
                        .allMatch(
                                variable ->
                                        AXES.contains(variable.name())
                                                ? variable.chunks() instanceof MonotonicCoordinate
                                                : variable.dimensions().equals(grid(dataset)));
    }

    private static List<Dimension> grid(Dataset image) {
        return image.dimensions();
    }

    private static Variable axis(Dataset image, String name) {
        return image.variable(name).orElseThrow();
    }

    /** Compares the coarse pixels in the corners with the middle of the fine ones inside them. */
    private static boolean coverSameGround(Variable coarse, Variable fine, int[] factors) {
        int rank = coarse.dimensions().size();
        if (rank != fine.dimensions().size()) {
            return false;
        }
        MonotonicCoordinate coarseCentres = (MonotonicCoordinate) coarse.chunks();
        MonotonicCoordinate fineCentres = (MonotonicCoordinate) fine.chunks();
        double pixel = 0;
        for (int axis = 0; axis < rank; axis++) {
            long[] next = new long[rank];
            next[axis] = 1;
            pixel += Math.abs(fineCentres.valueAt(next) - fineCentres.valueAt(new long[rank]));
        }
        for (int corner = 0; corner < 1 << rank; corner++) {
            long[] index = new long[rank];
            long[] first = new long[rank];
            long[] last = new long[rank];
            for (int axis = 0; axis < rank; axis++) {
                Dimension dimension = coarse.dimensions().get(axis);
                int factor = factors[AXES.indexOf(dimension.name())];
                // One past the end, so that the step of an image of one pixel is compared too.
                index[axis] = ((corner >> axis) & 1) * dimension.length();
                first[axis] = index[axis] * factor;
                last[axis] = first[axis] + factor - 1;
            }
            double middle = (fineCentres.valueAt(first) + fineCentres.valueAt(last)) / 2;
            if (!(Math.abs(coarseCentres.valueAt(index) - middle) <= TOLERANCE * pixel)) {
                return false;
            }
        }
        return true;
    }

    private static final class RepeatedPixels extends DerivedChunks {

        private final Variable band;
        private final int[] factors;
        private final int[] chunkShape;

        RepeatedPixels(Storage storage, Path file, Variable band, int[] factors) {
            super(storage, file, band, band.type());
            this.band = band;
            this.factors = factors;
            int[] tile = band.chunks().chunkShape();
            long rowBytes = Limits.product(tile[1], factors[1], band.type().width());
            long rows = (long) tile[0] * factors[0];
            long pieces = Limits.product(rows, rowBytes) / LARGEST_CHUNK_BYTES + 1;
            this.chunkShape =
                    new int[] {
                        (int) ((rows + pieces - 1) / pieces),
                        Math.multiplyExact(tile[1], factors[1])
                    };
        }

        @Override
        public int[] chunkShape() {
            return chunkShape.clone();
        }

        @Override
        protected Box sourceBox(long[] position) {
            Box whole = Box.whole(band.dimensions());
            return whole.map(
                    axis ->
                            IndexRanges.of(
                                            position[axis] * chunkShape[axis] / factors[axis],
                                            ((position[axis] + 1) * chunkShape[axis] - 1)
                                                            / factors[axis]
                                                    + 1)
                                    .intersect(whole.axis(axis)));
        }

        @Override
        protected void derive(long[] position, Region from, Cells into) {
            Box source = sourceBox(position);
            long top = position[0] * chunkShape[0];
            long rows = Math.min(chunkShape[0], source.axis(0).end() * factors[0] - top);
            for (int row = 0; row < rows; row++) {
                long start = from.base() + (top + row) / factors[0] * from.cells().stride(0);
                int to = row * into.stride(0);
                for (long column = source.axis(1).first(), end = source.axis(1).end();
                        column < end;
                        column++) {
                    long bits =
                            band.type()
                                    .longAt(
                                            from.cells().bytes(),
                                            (int) (start + column * from.cells().stride(1)));
                    for (int copy = 0; copy < factors[1]; copy++, to += band.type().width()) {
                        band.type().putLong(into.bytes(), to, bits);
                    }
                }
            }
        }
    }
}
