package io.chunkwise.cli.picture;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.awt.Graphics2D;
import java.awt.Rectangle;
import java.awt.RenderingHints;
import java.awt.font.FontRenderContext;
import java.awt.geom.AffineTransform;
import java.awt.image.BufferedImage;

/** An image with a framed plot, a title and two axes. */
final class Canvas {

    private static final Font FONT = new Font(Font.SANS_SERIF, Font.PLAIN, 14);
    private static final Color INK = new Color(0x222222);
    private static final int TICK = 5;
    private static final int GAP = 4;
    private static final int TOP = 48;
    private static final int BOTTOM = 60;
    private static final int TITLE_WIDTH = 34;
    private static final int LEAST_WIDTH = 560;

    final BufferedImage image;
    final Graphics2D graphics;
    final Rectangle plot;
    private final Scale x;
    private final Scale y;

    /**
     * @param right the room to the right of the plot
     */
    Canvas(Scale x, Scale y, int width, int height, int right) {
        this.x = x;
        this.y = y;
        int left = labelledWidth(y);
        int imageWidth = Math.max(LEAST_WIDTH, left + width + right);
        this.plot =
                new Rectangle(left + (imageWidth - left - width - right) / 2, TOP, width, height);
        this.image =
                new BufferedImage(imageWidth, TOP + height + BOTTOM, BufferedImage.TYPE_INT_RGB);
        this.graphics = image.createGraphics();
        graphics.setRenderingHint(
                RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        graphics.setRenderingHint(
                RenderingHints.KEY_FRACTIONALMETRICS, RenderingHints.VALUE_FRACTIONALMETRICS_ON);
        graphics.setColor(Color.WHITE);
        graphics.fillRect(0, 0, image.getWidth(), image.getHeight());
        graphics.setFont(FONT);
    }

    /** The width in pixels that the ticks, labels and title of a vertical scale take. */
    static int labelledWidth(Scale scale) {
        return TICK
                + GAP
                + scale.ticks().stream().mapToInt(tick -> width(tick.label())).max().orElse(0)
                + TITLE_WIDTH;
    }

    static int width(String text) {
        return (int)
                Math.ceil(
                        FONT.getStringBounds(text, new FontRenderContext(null, true, true))
                                .getWidth());
    }

    double column(double value) {
        return plot.x + x.fraction(value) * plot.width;
    }

    double row(double value) {
        return plot.y + (1 - y.fraction(value)) * plot.height;
    }

    /** Draws the frame, the axes and the title, over whatever is in the plot. */
    void drawFrame(String title) {
        graphics.setColor(INK);
        graphics.setStroke(new BasicStroke(1));
        graphics.draw(plot);
        int bottom = plot.y + plot.height;
        int free = 0;
        for (Scale.Tick tick : x.ticks()) {
            int column = (int) Math.round(column(tick.value()));
            graphics.drawLine(column, bottom, column, bottom + TICK);
            int start = column - width(tick.label()) / 2;
            if (start >= free) {
                graphics.drawString(tick.label(), start, bottom + TICK + GAP + FONT.getSize());
                free = start + width(tick.label()) + 2 * GAP;
            }
        }
        graphics.drawString(
                x.title(), plot.x + (plot.width - width(x.title())) / 2, bottom + BOTTOM - 3 * GAP);
        drawVerticalScale(y, plot.x, -1);
        graphics.setFont(FONT.deriveFont(Font.BOLD, 16));
        graphics.drawString(
                title,
                Math.max(
                        GAP,
                        plot.x + (plot.width - graphics.getFontMetrics().stringWidth(title)) / 2),
                TOP - 4 * GAP);
        graphics.setFont(FONT);
    }

    /**
     * Draws a scale of the plot's height.
     *
     * @param side -1 for labels to the left of the column, 1 for the right
     */
    void drawVerticalScale(Scale scale, int column, int side) {
        graphics.setColor(INK);
        for (Scale.Tick tick : scale.ticks()) {
            int row = (int) Math.round(plot.y + (1 - scale.fraction(tick.value())) * plot.height);
            graphics.drawLine(column, row, column + side * TICK, row);
            graphics.drawString(
                    tick.label(),
                    column + side * (TICK + GAP) - (side < 0 ? width(tick.label()) : 0),
                    row + FONT.getSize() / 3);
        }
        AffineTransform plain = graphics.getTransform();
        graphics.translate(
                column + side * (labelledWidth(scale) - TITLE_WIDTH / 2) + FONT.getSize() / 3,
                plot.y + (plot.height + width(scale.title())) / 2);
        graphics.rotate(-Math.PI / 2);
        graphics.drawString(scale.title(), 0, 0);
        graphics.setTransform(plain);
    }
}
