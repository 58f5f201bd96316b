package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.model.Attributes;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The axes that a dataset's variables share apart from their horizontal grids: ensemble member,
 * time, step, wave direction and frequency, and each type of level.
 */
final class FieldAxes {

    private static final String EPOCH = "seconds since 1970-01-01T00:00:00";

    private final FieldAxis<Integer> number;
    private final FieldAxis<Long> time;
    private final FieldAxis<Long> step;
    private final FieldAxis<Integer> direction;
    private final FieldAxis<Integer> frequency;
    private final Map<String, FieldAxis<Level>> levels = new LinkedHashMap<>();

    /**
     * @param variables the fields of each variable
     */
    FieldAxes(Collection<List<GribField>> variables) {
        List<Product> all = variables.stream().flatMap(FieldAxes::products).toList();
        List<Product> members = all.stream().filter(each -> each.member().isNumbered()).toList();
        List<Product> spectra = all.stream().filter(FieldAxes::isSpectral).toList();
        number = sorted("number", members, product -> product.member().number());
        time = sorted("time", all, product -> product.period().reference());
        step = sorted("step", all, product -> product.period().end());
        direction = sorted("directionNumber", spectra, product -> product.bin().direction());
        frequency = sorted("frequencyNumber", spectra, product -> product.bin().frequency());
        variables.stream()
                .collect(
                        Collectors.groupingBy(
                                fields -> fields.get(0).product().level().type(),
                                LinkedHashMap::new,
                                Collectors.toList()))
                .forEach(this::addLevels);
    }

    private static <T extends Comparable<T>> FieldAxis<T> sorted(
            String name, List<Product> products, Function<Product, T> key) {
        return FieldAxis.of(name, products.stream(), key, Comparator.naturalOrder());
    }

    /**
     * Adds the axis for one type of level. Variables whose names imply their level, such as {@code
     * t2m} and {@code u10}, do not get its dimension, so that one row holds them both.
     */
    private void addLevels(String type, List<List<GribField>> variables) {
        FieldAxis<Level> axis = levelsOf(type, variables.stream());
        if (!axis.scalar()) {
            axis =
                    levelsOf(type, variables.stream().filter(fields -> !hasNamedLevel(fields)))
                            .asDimension();
        }
        if (!axis.isEmpty()) {
            levels.put(type, axis);
        }
    }

    private static FieldAxis<Level> levelsOf(String type, Stream<List<GribField>> variables) {
        return FieldAxis.of(
                type, variables.flatMap(FieldAxes::products), Product::level, Level.order(type));
    }

    /** Whether a variable has one level, which its name stands for. */
    static boolean hasNamedLevel(List<GribField> fields) {
        return fields.get(0).product().parameter().namesItsLevel()
                && products(fields).map(Product::level).distinct().count() == 1;
    }

    /** The axes of a variable, scalar ones too, in the order of its dimensions. */
    List<FieldAxis<?>> of(List<GribField> fields) {
        Product first = fields.get(0).product();
        List<FieldAxis<?>> axes = new ArrayList<>();
        if (first.member().isNumbered()) {
            axes.add(number);
        }
        axes.add(time);
        axes.add(step);
        if (products(fields).allMatch(FieldAxes::isSpectral)) {
            axes.add(direction);
            axes.add(frequency);
        }
        FieldAxis<Level> level = levels.get(first.level().type());
        if (level != null && (level.scalar() || !hasNamedLevel(fields))) {
            axes.add(level);
        }
        return axes;
    }

    List<Coordinate> coordinates() {
        List<Coordinate> coordinates = new ArrayList<>();
        if (time.isEmpty()) {
            return coordinates;
        }
        addCount(number, Coordinate.standard("realization", "1"), coordinates);
        coordinates.add(
                time.coordinate(
                        time.name(),
                        Coordinate.INT64,
                        timeAttributes("forecast_reference_time"),
                        Long::doubleValue));
        coordinates.add(
                step.coordinate(
                        step.name(),
                        Coordinate.FLOAT64,
                        Coordinate.standard("forecast_period", "hours"),
                        seconds -> seconds.doubleValue() / Period.SECONDS_PER_HOUR));
        coordinates.add(validTime());
        addCount(direction, Attributes.NONE, coordinates);
        addCount(frequency, Attributes.NONE, coordinates);
        levels.forEach(
                (type, axis) -> {
                    coordinates.add(
                            axis.coordinate(
                                    type,
                                    Coordinate.FLOAT64,
                                    Level.attributes(type),
                                    Level::value));
                    if (axis.indexes().keySet().stream()
                            .anyMatch(level -> !Double.isNaN(level.bound()))) {
                        coordinates.add(
                                axis.coordinate(
                                        type + "_bound",
                                        Coordinate.FLOAT64,
                                        Attributes.NONE.with(
                                                "long_name", "the layer's other surface"),
                                        Level::bound));
                    }
                });
        return coordinates;
    }

    private static void addCount(
            FieldAxis<Integer> axis, Attributes attributes, List<Coordinate> to) {
        if (!axis.isEmpty()) {
            to.add(
                    axis.coordinate(
                            axis.name(), Coordinate.INT64, attributes, Integer::doubleValue));
        }
    }

    private Coordinate validTime() {
        double[] times = time.values(Long::doubleValue);
        double[] steps = step.values(Long::doubleValue);
        return new Coordinate(
                "valid_time",
                Stream.concat(time.dimensions().stream(), step.dimensions().stream()).toList(),
                Coordinate.INT64,
                timeAttributes("time"),
                index ->
                        times[time.scalar() ? 0 : (int) index[0]]
                                + steps[step.scalar() ? 0 : (int) index[index.length - 1]]);
    }

    private static Attributes timeAttributes(String standardName) {
        return Coordinate.standard(standardName, EPOCH).with("calendar", "proleptic_gregorian");
    }

    private static boolean isSpectral(Product product) {
        return !product.bin().equals(Product.SpectralBin.NONE);
    }

    private static Stream<Product> products(List<GribField> fields) {
        return fields.stream().map(GribField::product);
    }
}
