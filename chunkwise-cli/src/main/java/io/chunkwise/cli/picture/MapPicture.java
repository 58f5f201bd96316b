package io.chunkwise.cli.picture;

import io.chunkwise.cli.dataset.MapAxes;
import io.chunkwise.cli.dataset.OutputVariable;

import java.io.IOException;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;

/** One variable on two dimensions, with a colour bar. Each pixel shows the cell at its centre. */
final class MapPicture {

    private static final int WIDEST = 900;
    private static final int TALLEST = 640;
    private static final int NARROWEST = 200;
    private static final int BAR_GAP = 22;
    private static final int BAR_WIDTH = 18;
    private static final int PIXELS_PER_TICK = 90;
    private static final int MISSING = 0xd0d0d0;

    /**
     * The diverging palette is used if the values reach to both sides of 0, and the shorter reach
     * is more than this fraction of the longer.
     */
    private static final double BOTH_SIDES = 0.25;

    private MapPicture() {}

    /**
     * @param variable the variable to draw, which must hold doubles
     * @param axes which of the variable's dimensions are drawn
     * @param toScale whether a unit is as long on one axis as on the other
     */
    static Canvas draw(
            OutputVariable variable,
            MapAxes axes,
            Positions rows,
            Positions columns,
            boolean toScale,
            String title)
            throws IOException {
        double aspect = toScale ? columns.extent() / rows.extent() : 1.6;
        int width = (int) Math.max(NARROWEST, Math.min(WIDEST, TALLEST * aspect));
        int height = (int) Math.max(NARROWEST, Math.min(TALLEST, WIDEST / aspect));
        int[] rowOfPixel = rows.indexesOfPixels(height);
        int[] columnOfPixel = columns.indexesOfPixels(width);
        int[] shownRows = pixelOfEachIndex(rowOfPixel, rows.count());
        int[] shownColumns = pixelOfEachIndex(columnOfPixel, columns.count());
        double[][] shown = new double[height][width];
        DoubleSummaryStatistics range = new DoubleSummaryStatistics();
        variable.forEach(
                (start, values, count) -> {
                    for (int i = 0; i < count; i++, start[start.length - 1]++) {
                        int row = shownRows[(int) start[axes.y()]];
                        int column = shownColumns[(int) start[axes.x()]];
                        if (Double.isFinite(values.doubles[i])) {
                            range.accept(values.doubles[i]);
                        }
                        if (row >= 0 && column >= 0) {
                            shown[row][column] = values.doubles[i];
                        }
                    }
                });

        double reach = Math.max(-range.getMin(), range.getMax());
        Palette palette =
                range.getCount() > 0
                                && Math.min(-range.getMin(), range.getMax()) > BOTH_SIDES * reach
                        ? Palette.DIVERGING
                        : Palette.RISING;
        int ticks = Math.max(3, 3 * height / 2 / PIXELS_PER_TICK);
        Scale colours =
                palette == Palette.DIVERGING
                        ? Scale.ofNumbers(Picture.title(variable), -reach, reach, ticks)
                        : Scale.ofNumbers(
                                Picture.title(variable), range.getMin(), range.getMax(), ticks);
        Canvas canvas =
                new Canvas(
                        columns.scale(Math.max(2, width / PIXELS_PER_TICK), /* toEdges= */ true),
                        rows.scale(ticks, /* toEdges= */ true),
                        width,
                        height,
                        BAR_GAP + BAR_WIDTH + Canvas.labelledWidth(colours));
        int bar = canvas.plot.x + width + BAR_GAP;
        for (int y = 0; y < height; y++) {
            int imageRow = canvas.plot.y + height - 1 - y;
            for (int x = 0; x < width; x++) {
                double value =
                        rowOfPixel[y] < 0 || columnOfPixel[x] < 0
                                ? Double.NaN
                                : shown[shownRows[rowOfPixel[y]]][shownColumns[columnOfPixel[x]]];
                canvas.image.setRGB(
                        canvas.plot.x + x,
                        imageRow,
                        Double.isNaN(value) ? MISSING : palette.rgb(colours.fraction(value)));
            }
            for (int x = 0; x < BAR_WIDTH; x++) {
                canvas.image.setRGB(bar + x, imageRow, palette.rgb((y + 0.5) / height));
            }
        }
        canvas.drawFrame(title);
        canvas.graphics.drawRect(bar, canvas.plot.y, BAR_WIDTH, height);
        canvas.drawVerticalScale(colours, bar + BAR_WIDTH, 1);
        return canvas;
    }

    /** For each index, one of the pixels that show it, or -1. */
    private static int[] pixelOfEachIndex(int[] indexOfPixel, int indexes) {
        int[] pixels = new int[indexes];
        Arrays.fill(pixels, -1);
        for (int pixel = 0; pixel < indexOfPixel.length; pixel++) {
            if (indexOfPixel[pixel] >= 0) {
                pixels[indexOfPixel[pixel]] = pixel;
            }
        }
        return pixels;
    }
}
