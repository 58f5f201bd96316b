package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.core.fs.Path;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One coordinate of every pixel's centre: {@code origin + row * perRow + column * perColumn}. */
final class PixelCentres implements ChunkGrid {

    private static final ElementType FLOAT64 =
            new ElementType(ElementType.Kind.FLOAT, Double.BYTES);

    private final Path file;
    private final double corner;

    /** The change with each step along the variable's dimensions. */
    private final double[] steps;

    private final int[] chunkShape;

    private PixelCentres(Path file, double corner, double[] steps, long[] span) {
        this.file = file;
        this.corner = corner;
        this.steps = steps;
        this.chunkShape = ContiguousChunks.cut(span, FLOAT64);
    }

    /** {@code y} and {@code x}. In a rotated image each has both dimensions. */
    static List<Variable> variables(
            TiffDirectory directory, boolean pixelIsPoint, List<Dimension> grid, int[] tileShape)
            throws IOException {
        List<Affine> transform = transform(directory, pixelIsPoint);
        boolean rotated = transform.get(0).perColumn() != 0 || transform.get(1).perRow() != 0;
        List<Variable> variables = new ArrayList<>();
        for (int axis = 0; axis < 2; axis++) {
            Affine affine = transform.get(axis);
            double[] steps = {affine.perRow(), affine.perColumn()};
            Dimension dimension = grid.get(axis);
            variables.add(
                    new Variable(
                            dimension.name(),
                            rotated ? grid : List.of(dimension),
                            FLOAT64,
                            Attributes.NONE,
                            List.of(),
                            new PixelCentres(
                                    directory.file().path(),
                                    affine.corner(),
                                    rotated ? steps : new double[] {steps[axis]},
                                    rotated
                                            ? new long[] {tileShape[0], tileShape[1]}
                                            : new long[] {dimension.length()})));
        }
        return variables;
    }

    /**
     * @param corner the coordinate of the first pixel's outer corner
     */
    private record Affine(double corner, double perRow, double perColumn) {

        /** From the coordinate at some place in the image. */
        static Affine through(
                double value, double row, double column, double perRow, double perColumn) {
            return new Affine(value - row * perRow - column * perColumn, perRow, perColumn);
        }
    }

    /** For {@code y}, then {@code x}. An image that states none is measured in pixels. */
    private static List<Affine> transform(TiffDirectory directory, boolean pixelIsPoint)
            throws IOException {
        double shift = pixelIsPoint ? 0.5 : 0;
        TiffTag scale = TiffTag.MODEL_PIXEL_SCALE;
        TiffTag tie = TiffTag.MODEL_TIEPOINT;
        if (directory.count(scale) >= 2
                && directory.count(tie) >= 6
                && directory.doubleAt(scale, 0) != 0
                && directory.doubleAt(scale, 1) != 0) {
            double column = directory.doubleAt(tie, 0) + shift;
            double row = directory.doubleAt(tie, 1) + shift;
            // As in GDAL, a negative scale is taken for a writer's mistake, and north is still up.
            return List.of(
                    Affine.through(
                            directory.doubleAt(tie, 4),
                            row,
                            column,
                            -Math.abs(directory.doubleAt(scale, 1)),
                            0),
                    Affine.through(
                            directory.doubleAt(tie, 3),
                            row,
                            column,
                            0,
                            directory.doubleAt(scale, 0)));
        }
        TiffTag matrix = TiffTag.MODEL_TRANSFORMATION;
        if (directory.count(matrix) == 0) {
            return List.of(new Affine(0, 1, 0), new Affine(0, 0, 1));
        }
        List<Affine> transform = new ArrayList<>();
        for (int start : new int[] {4, 0}) {
            transform.add(
                    Affine.through(
                            directory.doubleAt(matrix, start + 3),
                            shift,
                            shift,
                            directory.doubleAt(matrix, start + 1),
                            directory.doubleAt(matrix, start)));
        }
        return transform;
    }

    @Override
    public int[] chunkShape() {
        return chunkShape.clone();
    }

    @Override
    public StoredChunk locate(long[] position) {
        return new StoredChunk.Computed(file, () -> compute(position));
    }

    private Cells compute(long[] position) {
        Cells cells = Cells.allocate(FLOAT64, chunkShape);
        int last = steps.length - 1;
        int at = 0;
        for (int row = 0; row < (last == 0 ? 1 : chunkShape[0]); row++) {
            double start =
                    last == 0
                            ? corner
                            : corner + (position[0] * chunkShape[0] + row + 0.5) * steps[0];
            for (int i = 0; i < chunkShape[last]; i++, at += Double.BYTES) {
                FLOAT64.putDouble(
                        cells.bytes(),
                        at,
                        start + (position[last] * chunkShape[last] + i + 0.5) * steps[last]);
            }
        }
        return cells;
    }

    @Override
    public Cells fill() {
        throw new IllegalStateException("Every pixel has a centre.");
    }
}
