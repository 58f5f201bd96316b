package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.MonotonicCoordinate;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.core.fs.Path;

import java.util.ArrayList;
import java.util.List;

/** One coordinate of every pixel's centre: {@code origin + row * perRow + column * perColumn}. */
final class PixelCentres implements MonotonicCoordinate {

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
            Path file, GeoTransform transform, List<Dimension> grid, int[] tileShape) {
        boolean rotated = transform.isRotated();
        List<Variable> variables = new ArrayList<>();
        for (int axis = 0; axis < 2; axis++) {
            GeoTransform.Affine affine = axis == 0 ? transform.y() : transform.x();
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
                                    file,
                                    affine.corner(),
                                    rotated ? steps : new double[] {steps[axis]},
                                    rotated
                                            ? new long[] {tileShape[0], tileShape[1]}
                                            : new long[] {dimension.length()})));
        }
        return variables;
    }

    @Override
    public int[] chunkShape() {
        return chunkShape.clone();
    }

    @Override
    public StoredChunk locate(long[] position) {
        return new StoredChunk.Computed(file, () -> compute(position));
    }

    @Override
    public double valueAt(long[] index) {
        double value = corner;
        for (int axis = 0; axis < steps.length; axis++) {
            value += (index[axis] + 0.5) * steps[axis];
        }
        return value;
    }

    private Cells compute(long[] position) {
        Cells cells = Cells.allocate(FLOAT64, chunkShape);
        int last = steps.length - 1;
        long[] index = new long[steps.length];
        int at = 0;
        for (int row = 0; row < (last == 0 ? 1 : chunkShape[0]); row++) {
            index[0] = position[0] * chunkShape[0] + row;
            for (int i = 0; i < chunkShape[last]; i++, at += Double.BYTES) {
                index[last] = position[last] * chunkShape[last] + i;
                FLOAT64.putDouble(cells.bytes(), at, valueAt(index));
            }
        }
        return cells;
    }

    @Override
    public Cells fill() {
        throw new IllegalStateException("Every pixel has a centre.");
    }
}
