package io.chunkwise.cli.dataset;

import io.chunkwise.ndarray.model.Attributes;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Which two dimensions of a variable run east and north. */
public record MapAxes(int y, int x) {

    private static final Pattern LONGITUDE = Pattern.compile("(?i)lon|longitude|degrees?_?e(ast)?");
    private static final Pattern LATITUDE = Pattern.compile("(?i)lat|latitude|degrees?_?n(orth)?");
    private static final Pattern EASTWARD =
            Pattern.compile("(?i)x|projection_x_(angular_)?coordinate|grid_longitude|" + LONGITUDE);
    private static final Pattern NORTHWARD =
            Pattern.compile("(?i)y|projection_y_(angular_)?coordinate|grid_latitude|" + LATITUDE);

    /**
     * Finds the two dimensions by their names and their coordinates' attributes. Failing that, it
     * takes the last two, which is the order that CF recommends.
     *
     * @param dimensions at least two
     */
    public static MapAxes of(OutputDataset dataset, List<String> dimensions) {
        List<Integer> free =
                IntStream.range(0, dimensions.size())
                        .boxed()
                        .collect(Collectors.toCollection(ArrayList::new));
        Optional<Integer> x =
                free.stream()
                        .filter(axis -> hasRole(EASTWARD, dataset, dimensions.get(axis)))
                        .findFirst();
        x.ifPresent(free::remove);
        Optional<Integer> y =
                free.stream()
                        .filter(axis -> hasRole(NORTHWARD, dataset, dimensions.get(axis)))
                        .findFirst();
        y.ifPresent(free::remove);
        int east = x.orElseGet(() -> free.remove(free.size() - 1));
        return new MapAxes(y.orElseGet(() -> free.get(free.size() - 1)), east);
    }

    /** Whether both dimensions are known to be directions on the ground. */
    public boolean areSpatial(OutputDataset dataset, List<String> dimensions) {
        return hasRole(EASTWARD, dataset, dimensions.get(x))
                && hasRole(NORTHWARD, dataset, dimensions.get(y));
    }

    /** Whether the two dimensions are longitude and latitude. */
    public boolean areGeographic(OutputDataset dataset, List<String> dimensions) {
        return hasRole(LONGITUDE, dataset, dimensions.get(x))
                && hasRole(LATITUDE, dataset, dimensions.get(y));
    }

    private static boolean hasRole(Pattern role, OutputDataset dataset, String dimension) {
        Attributes attributes =
                dataset.coordinate(dimension)
                        .map(OutputVariable::attributes)
                        .orElse(Attributes.NONE);
        return Stream.of(
                        dimension,
                        attributes.text("axis"),
                        attributes.text("standard_name"),
                        attributes.text("units"))
                .anyMatch(role.asMatchPredicate());
    }
}
