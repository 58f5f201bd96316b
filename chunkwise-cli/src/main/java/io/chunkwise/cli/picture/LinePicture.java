package io.chunkwise.cli.picture;

import io.chunkwise.cli.dataset.OutputVariable;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.geom.Ellipse2D;
import java.awt.geom.Line2D;
import java.awt.geom.Path2D;
import java.io.IOException;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.DoubleStream;

/** A line for each variable along one dimension. A missing value breaks its line. */
final class LinePicture {

    private static final int WIDTH = 900;
    private static final int HEIGHT = 440;
    private static final int MARGIN = 64;
    private static final int TICKS = 9;
    private static final int MOST_MARKED = 60;
    private static final int KEY_LINE = 22;

    /** Masataka Okabe's and Kei Ito's colours, which the colour-blind can tell apart. */
    private static final int[] COLOURS = {
        0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000
    };

    private LinePicture() {}

    /**
     * @param variables the variables to draw, which must hold doubles
     * @param axis which of their dimensions is drawn
     */
    static Canvas draw(List<OutputVariable> variables, int axis, Positions positions, String title)
            throws IOException {
        List<double[]> lines = new ArrayList<>();
        for (OutputVariable variable : variables) {
            double[] line = new double[positions.count()];
            variable.forEach(
                    (start, values, count) ->
                            System.arraycopy(values.doubles, 0, line, (int) start[axis], count));
            lines.add(line);
        }
        DoubleSummaryStatistics range =
                lines.stream()
                        .flatMapToDouble(DoubleStream::of)
                        .filter(Double::isFinite)
                        .summaryStatistics();
        double room = range.getCount() == 0 ? 0 : (range.getMax() - range.getMin()) / 20;
        boolean several = variables.size() > 1;
        Scale values =
                Scale.ofNumbers(
                        several ? "" : Picture.title(variables.get(0)),
                        range.getMin() - room,
                        range.getMax() + room,
                        TICKS);
        int key =
                several
                        ? KEY_LINE
                                + variables.stream()
                                        .mapToInt(variable -> Canvas.width(Picture.title(variable)))
                                        .max()
                                        .orElse(0)
                        : 0;
        Canvas canvas =
                new Canvas(
                        positions.scale(TICKS, positions.count() <= MOST_MARKED),
                        values,
                        WIDTH,
                        HEIGHT,
                        MARGIN + key);
        Graphics2D graphics = canvas.graphics;
        graphics.setColor(new Color(0xe6e6e6));
        for (Scale.Tick tick : values.ticks()) {
            graphics.draw(
                    new Line2D.Double(
                            canvas.plot.x,
                            canvas.row(tick.value()),
                            canvas.plot.getMaxX(),
                            canvas.row(tick.value())));
        }
        graphics.setStroke(new BasicStroke(1.6f, BasicStroke.CAP_ROUND, BasicStroke.JOIN_ROUND));
        for (int i = 0; i < lines.size(); i++) {
            graphics.setColor(new Color(COLOURS[i % COLOURS.length]));
            drawLine(canvas, positions, lines.get(i));
            if (several) {
                int left = canvas.plot.x + WIDTH + KEY_LINE / 2;
                int row = canvas.plot.y + KEY_LINE * i + KEY_LINE / 2;
                graphics.drawLine(left, row, left + KEY_LINE, row);
                graphics.drawString(
                        Picture.title(variables.get(i)),
                        left + KEY_LINE * 4 / 3,
                        row + KEY_LINE / 4);
            }
        }
        canvas.drawFrame(title);
        return canvas;
    }

    private static void drawLine(Canvas canvas, Positions positions, double[] line) {
        IntPredicate drawn =
                rank ->
                        rank >= 0
                                && rank < positions.count()
                                && Double.isFinite(line[positions.index(rank)]);
        Path2D path = new Path2D.Double();
        for (int rank = 0; rank < positions.count(); rank++) {
            if (!drawn.test(rank)) {
                continue;
            }
            double x = canvas.column(positions.at(rank));
            double y = canvas.row(line[positions.index(rank)]);
            if (drawn.test(rank - 1)) {
                path.lineTo(x, y);
            } else {
                path.moveTo(x, y);
            }
            if (positions.count() <= MOST_MARKED
                    || (!drawn.test(rank - 1) && !drawn.test(rank + 1))) {
                canvas.graphics.fill(new Ellipse2D.Double(x - 3, y - 3, 6, 6));
            }
        }
        canvas.graphics.draw(path);
    }
}
