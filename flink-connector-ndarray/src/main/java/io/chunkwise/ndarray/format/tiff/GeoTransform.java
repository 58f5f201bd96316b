package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.format.file.InputFile;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.stream.Stream;

/** Where an image's pixels lie in its coordinate reference system. */
record GeoTransform(Affine y, Affine x) {

    /** For an image that states no transform. */
    static final GeoTransform IN_PIXELS =
            new GeoTransform(new Affine(0, 1, 0), new Affine(0, 0, 1));

    private static final int COEFFICIENTS = 6;

    /**
     * One coordinate as a function of a pixel's row and column.
     *
     * @param corner the coordinate of the first pixel's outer corner
     */
    record Affine(double corner, double perRow, double perColumn) {

        /** The function that has this value at this row and column. */
        static Affine fromPoint(
                double value, double row, double column, double perRow, double perColumn) {
            return new Affine(value - row * perRow - column * perColumn, perRow, perColumn);
        }
    }

    boolean isRotated() {
        return y.perColumn() != 0 || x.perRow() != 0;
    }

    /** From GeoTIFF's tags; null if there are none. */
    static @Nullable GeoTransform ofTags(TiffDirectory directory, boolean pixelIsPoint)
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
            double perRow = -Math.abs(directory.doubleAt(scale, 1));
            double perColumn = directory.doubleAt(scale, 0);
            return new GeoTransform(
                    Affine.fromPoint(directory.doubleAt(tie, 4), row, column, perRow, 0),
                    Affine.fromPoint(directory.doubleAt(tie, 3), row, column, 0, perColumn));
        }
        return directory.count(TiffTag.MODEL_TRANSFORMATION) == 0
                ? null
                : new GeoTransform(matrixRow(directory, 1, shift), matrixRow(directory, 0, shift));
    }

    private static Affine matrixRow(TiffDirectory directory, int row, double shift)
            throws IOException {
        TiffTag matrix = TiffTag.MODEL_TRANSFORMATION;
        long start = 4L * row;
        return Affine.fromPoint(
                directory.doubleAt(matrix, start + 3),
                shift,
                shift,
                directory.doubleAt(matrix, start + 1),
                directory.doubleAt(matrix, start));
    }

    /** From GDAL's six numbers, with commas between them. */
    static GeoTransform ofGdal(String text, InputFile file) throws IOException {
        double[] gdal = coefficients(Arrays.stream(text.split(",", -1)), file);
        return new GeoTransform(
                new Affine(gdal[3], gdal[5], gdal[4]), new Affine(gdal[0], gdal[2], gdal[1]));
    }

    /** From six lines, which give the steps and then the first pixel's centre. */
    static GeoTransform ofWorldFile(InputFile file) throws IOException {
        String text = file.at(0).text(file.length());
        double[] lines = coefficients(text.lines().map(line -> line.replace(',', '.')), file);
        return new GeoTransform(
                Affine.fromPoint(lines[5], 0.5, 0.5, lines[3], lines[1]),
                Affine.fromPoint(lines[4], 0.5, 0.5, lines[2], lines[0]));
    }

    private static double[] coefficients(Stream<String> texts, InputFile file) throws IOException {
        double[] numbers;
        try {
            numbers =
                    texts.filter(text -> !text.isBlank())
                            .limit(COEFFICIENTS)
                            .mapToDouble(Double::parseDouble)
                            .filter(Double::isFinite)
                            .toArray();
        } catch (NumberFormatException e) {
            numbers = new double[0];
        }
        if (numbers.length < COEFFICIENTS) {
            throw file.damaged("its transform is not six numbers");
        }
        return numbers;
    }
}
