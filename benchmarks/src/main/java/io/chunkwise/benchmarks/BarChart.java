package io.chunkwise.benchmarks;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Grouped horizontal bars of seconds, as SVG. */
final class BarChart {

    private static final List<String> COLOURS = List.of("#1f6fb2", "#e08a1e", "#8a8a8a");
    private static final int LABEL_WIDTH = 230;
    private static final int PLOT_WIDTH = 480;
    private static final int BAR = 11;
    private static final int GAP = 9;
    private static final int TOP = 34;

    private final List<String> series;
    private final Map<String, List<Double>> groups = new LinkedHashMap<>();

    BarChart(String... series) {
        this.series = List.of(series);
    }

    void add(String label, Double... seconds) {
        groups.put(label, List.of(seconds));
    }

    String toSvg() {
        double longest =
                groups.values().stream().flatMap(List::stream).max(Double::compare).orElse(1.0);
        int pitch = series.size() * BAR + GAP;
        StringBuilder svg = new StringBuilder();
        append(
                svg,
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='11'>",
                LABEL_WIDTH + PLOT_WIDTH + 60,
                TOP + groups.size() * pitch);
        append(svg, "<rect width='100%%' height='100%%' fill='white'/>");
        for (int i = 0; i < series.size(); i++) {
            bar(svg, 10 + i * 250, 8, BAR, i, series.get(i));
        }
        int y = TOP;
        for (Map.Entry<String, List<Double>> group : groups.entrySet()) {
            append(
                    svg,
                    "<text x='%d' y='%d' text-anchor='end'>%s</text>",
                    LABEL_WIDTH - 8,
                    y + pitch / 2,
                    group.getKey());
            for (int i = 0; i < series.size(); i++) {
                double seconds = group.getValue().get(i);
                bar(
                        svg,
                        LABEL_WIDTH,
                        y + i * BAR,
                        (int) Math.round(PLOT_WIDTH * seconds / longest),
                        i,
                        String.format(Locale.ROOT, "%.2f s", seconds));
            }
            y += pitch;
        }
        return svg.append("</svg>\n").toString();
    }

    private static void bar(StringBuilder svg, int x, int y, int width, int series, String text) {
        append(
                svg,
                "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/><text x='%d' y='%d'>%s</text>",
                x,
                y,
                width,
                BAR - 1,
                COLOURS.get(series),
                x + width + 4,
                y + BAR - 2,
                text);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
    private static void append(StringBuilder svg, String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
