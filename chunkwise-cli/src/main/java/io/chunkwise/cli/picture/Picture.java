package io.chunkwise.cli.picture;

import io.chunkwise.cli.dataset.MapAxes;
import io.chunkwise.cli.dataset.OutputDataset;
import io.chunkwise.cli.dataset.OutputFile;
import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.cli.dataset.Recoding;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.model.Dimension;

import javax.imageio.ImageIO;
import javax.imageio.stream.MemoryCacheImageOutputStream;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.StringJoiner;

import static java.util.stream.Collectors.joining;

/** Draws a grid as a PNG. A dimension with one index is not drawn, but named in the title. */
public final class Picture {

    private Picture() {}

    /**
     * @param dataset must have a coordinate for each dimension, and each data variable must have
     *     all dimensions
     */
    public static void write(OutputDataset dataset, OutputFile file) throws IOException {
        System.setProperty("java.awt.headless", "true");
        List<OutputVariable> all =
                dataset.mainVariables().stream()
                        .filter(
                                variable ->
                                        variable.field().kind() != ValueKind.TEXT
                                                && variable.field().kind() != ValueKind.TIME)
                        .toList();
        List<OutputVariable> data =
                all.stream()
                        .map(variable -> Recoding.toFloats(variable, Recoding.FLOAT64))
                        .toList();
        if (data.isEmpty() || data.get(0).bytes() == 0) {
            throw file.refusal("the result has no numbers to draw");
        }
        List<String> dimensions = data.get(0).dimensionNames();
        List<String> drawn =
                data.get(0).dimensions().stream()
                        .filter(dimension -> dimension.length() > 1)
                        .map(Dimension::name)
                        .toList();
        if (drawn.isEmpty()) {
            drawn = dimensions.subList(0, 1);
        }
        if (drawn.size() > 2 || (drawn.size() == 2 && data.size() > 1)) {
            throw file.refusal(
                    "a picture shows one value over two coordinates, or any number over one, but the result has "
                            + data.stream().map(OutputVariable::name).toList()
                            + " over "
                            + drawn
                            + ". Pick one with WHERE, or aggregate");
        }
        StringJoiner title = new StringJoiner(", ");
        title.add(
                data.size() == 1 && !data.get(0).attributes().text("long_name").isEmpty()
                        ? data.get(0).attributes().text("long_name")
                        : data.stream().map(OutputVariable::name).collect(joining(", ")));
        for (String name : dimensions) {
            if (!drawn.contains(name)) {
                OutputVariable coordinate = dataset.coordinate(name).orElseThrow();
                title.add(name + " = " + coordinate.describe(coordinate.values().get(0)));
            }
        }
        Canvas canvas;
        if (drawn.size() == 1) {
            canvas =
                    LinePicture.draw(
                            data,
                            dimensions.indexOf(drawn.get(0)),
                            positions(dataset, drawn.get(0)),
                            title.toString());
        } else {
            MapAxes axes = axes(dataset, drawn);
            String y = drawn.get(axes.y());
            String x = drawn.get(axes.x());
            canvas =
                    MapPicture.draw(
                            data.get(0),
                            new MapAxes(dimensions.indexOf(y), dimensions.indexOf(x)),
                            positions(dataset, y),
                            positions(dataset, x),
                            axes.areSpatial(dataset, drawn),
                            title.toString());
        }
        try (OutputStream out = file.stream();
                MemoryCacheImageOutputStream png = new MemoryCacheImageOutputStream(out)) {
            ImageIO.write(canvas.image, "png", png);
        }
    }

    /** Such as "t2m [K]". */
    static String title(OutputVariable variable) {
        String units = variable.attributes().text("units");
        return variable.name() + (units.isEmpty() ? "" : " [" + units + "]");
    }

    /** Time runs to the right. */
    private static MapAxes axes(OutputDataset dataset, List<String> drawn) {
        return dataset.coordinate(drawn.get(0)).orElseThrow().field().kind() == ValueKind.TIME
                ? new MapAxes(1, 0)
                : MapAxes.of(dataset, drawn);
    }

    private static Positions positions(OutputDataset dataset, String dimension) throws IOException {
        return new Positions(dataset.coordinate(dimension).orElseThrow());
    }
}
