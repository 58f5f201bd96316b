package io.chunkwise.ndarray.format.grib;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

import static java.util.Objects.requireNonNull;

/**
 * Sorts fields into variables. A variable has its parameter's name. Where fields of one name must
 * not be mixed, they are told apart by endings, as in {@code prate} and {@code prate_avg}.
 */
final class VariableNames {

    private static final Set<String> COORDINATES =
            Set.of(
                    "number",
                    "time",
                    "step",
                    "valid_time",
                    "latitude",
                    "longitude",
                    "values",
                    "x",
                    "y",
                    "rlat",
                    "rlon",
                    "crs");

    private final List<HorizontalGrid> grids;
    private final Map<String, List<GribField>> variables = new LinkedHashMap<>();
    private final Map<String, String> ambiguous = new LinkedHashMap<>();

    /** For each name with a level type or a statistic added, the variables that it could mean. */
    private final Map<String, List<String>> variablesByAlias = new HashMap<>();

    /** What may tell fields of one name apart, in the order in which the endings are added. */
    private enum Distinction {
        LEVEL_TYPE,
        STATISTIC,
        ENSEMBLE_MEAN,
        MEMBERSHIP,
        NUMBERS,
        GRID
    }

    /**
     * @param grids the fields' grids, in the order in which they are numbered
     */
    VariableNames(List<GribField> fields, List<HorizontalGrid> grids) {
        this.grids = grids;
        grouped(fields, field -> field.product().parameter().name() + field.product().qualifier())
                .forEach((name, named) -> split(avoidCoordinateNames(name), named, 0));
        ambiguous.keySet().removeAll(variables.keySet());
        variables.forEach(
                (name, own) -> {
                    for (String alias : longerNames(own.get(0).product())) {
                        variablesByAlias
                                .computeIfAbsent(alias, absent -> new ArrayList<>())
                                .add(name);
                    }
                });
    }

    Map<String, List<GribField>> variables() {
        return variables;
    }

    /** The names that could mean several variables, each with advice for the user. */
    Map<String, String> ambiguous() {
        return ambiguous;
    }

    /**
     * The longer names that a variable would have in a file with more fields. A column can use them
     * too, so that one column suits all the files of a collection.
     */
    List<String> aliases(String name) {
        return longerNames(requireNonNull(variables.get(name)).get(0).product()).stream()
                .filter(alias -> !variables.containsKey(alias) && !ambiguous.containsKey(alias))
                .filter(alias -> List.of(name).equals(variablesByAlias.get(alias)))
                .toList();
    }

    private static List<String> longerNames(Product product) {
        String name = product.parameter().name() + product.qualifier();
        String level = "_" + product.level().type();
        String statistic = "_" + product.period().stepType();
        return List.of(name + level, name + statistic, name + level + statistic);
    }

    private static String avoidCoordinateNames(String name) {
        return COORDINATES.contains(name) || Level.isTypeName(name) ? name + "_value" : name;
    }

    private void split(String name, List<GribField> fields, int depth) {
        if (depth == Distinction.values().length) {
            splitByPeriod(name, fields);
            return;
        }
        Distinction distinction = Distinction.values()[depth];
        Map<String, List<GribField>> parts = grouped(fields, ending(distinction, fields));
        if (parts.size() == 1) {
            split(name, fields, depth + 1);
            return;
        }
        parts.forEach(
                (ending, part) ->
                        split(ending.isEmpty() ? name : name + "_" + ending, part, depth + 1));
        if (!parts.containsKey("")) {
            List<String> names =
                    parts.keySet().stream().map(ending -> name + "_" + ending).toList();
            ambiguous.put(
                    name,
                    distinction == Distinction.LEVEL_TYPE
                            ? "Set the option 'group' to one of "
                                    + parts.keySet()
                                    + ", or use one of "
                                    + names
                            : "Use one of " + names);
        }
    }

    /**
     * Gives each field's ending for one distinction. The fields whose ending is empty keep the
     * plain name.
     */
    private Function<GribField, String> ending(Distinction distinction, List<GribField> fields) {
        return switch (distinction) {
            case LEVEL_TYPE -> field -> field.product().level().type();
            case STATISTIC -> field -> field.product().period().statistic();
            case ENSEMBLE_MEAN ->
                    field -> field.product().member().equals(Product.Member.MEAN) ? "mean" : "";
            case MEMBERSHIP -> field -> field.product().member().isNumbered() ? "" : "single";
            case NUMBERS -> {
                // A parameter has a number in each edition, so only more than that is a clash.
                boolean clash =
                        grouped(fields, field -> field.product().parameter().numbers()).size()
                                > grouped(fields, field -> field.product().parameter().edition())
                                        .size();
                yield field -> clash ? field.product().parameter().numbers() : "";
            }
            case GRID -> {
                Map<HorizontalGrid, List<GribField>> own = grouped(fields, GribField::grid);
                HorizontalGrid first =
                        grids.stream().filter(own::containsKey).findFirst().orElseThrow();
                yield field ->
                        field.grid().equals(first)
                                ? ""
                                : "grid" + (grids.indexOf(field.grid()) + 1);
            }
        };
    }

    /**
     * A forecast may hold several periods that end at one step, such as the rain of the last six
     * hours and the rain since the start. The shortest keeps the name.
     */
    private void splitByPeriod(String name, List<GribField> fields) {
        Map<List<Object>, Long> latestStart = new HashMap<>();
        for (GribField field : fields) {
            latestStart.merge(place(field), field.product().period().start(), Math::max);
        }
        Map<String, List<GribField>> parts =
                grouped(
                        fields,
                        field -> {
                            Period period = field.product().period();
                            double hours =
                                    (double) (period.end() - period.start())
                                            / Period.SECONDS_PER_HOUR;
                            if (Objects.equals(latestStart.get(place(field)), period.start())) {
                                return "";
                            }
                            return period.start() == 0
                                    ? "_total"
                                    : "_" + Product.numberInName(hours) + "h";
                        });
        // In the first steps the shortest period is also the total.
        parts.computeIfPresent(
                "_total",
                (ending, later) ->
                        fields.stream()
                                .filter(field -> field.product().period().start() == 0)
                                .toList());
        parts.forEach(
                (ending, part) -> {
                    String free = name + ending;
                    while (variables.putIfAbsent(free, part) != null) {
                        free += "_";
                    }
                });
    }

    private static List<Object> place(GribField field) {
        Product product = field.product();
        return List.of(
                product.period().reference(),
                product.period().end(),
                product.level(),
                product.member(),
                product.bin());
    }

    /** In order of first appearance. */
    static <K> Map<K, List<GribField>> grouped(List<GribField> fields, Function<GribField, K> key) {
        return fields.stream()
                .collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
    }
}
