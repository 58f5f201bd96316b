package io.chunkwise.ndarray.cf;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.ndarray.model.WellKnownText;

import org.apache.flink.annotation.Internal;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What a dataset states of its coordinate reference system. Tools word one system in many ways, so
 * two clash only where they state the same thing differently.
 */
@Internal
public record Crs(Map<String, String> statements) {

    private static final String CODE = "code";
    private static final String PROJECTION = "grid_mapping_name";

    /** The parameters of a CF grid mapping that place its coordinates. */
    private static final Pattern PARAMETER =
            Pattern.compile(
                    "false_.*|.*(latitude|longitude).*|standard_parallel|scale_factor_at_.*");

    public static Crs of(Dataset dataset) {
        Map<String, String> statements = new TreeMap<>();
        dataset.variables().stream()
                .flatMap(
                        variable ->
                                dataset
                                        .variable(variable.attributes().text("grid_mapping"))
                                        .stream())
                .findFirst()
                .map(Variable::attributes)
                .ifPresent(mapping -> addMapping(mapping, statements));
        String code = dataset.attributes().text(Dataset.CRS);
        if (!code.isEmpty()) {
            statements.put(CODE, code);
        }
        statements.values().removeIf(String::isEmpty);
        return new Crs(statements);
    }

    private static void addMapping(Attributes mapping, Map<String, String> statements) {
        statements.put(PROJECTION, mapping.text(PROJECTION));
        for (String name : List.of("spatial_ref", "crs_wkt")) {
            WellKnownText.epsgCode(mapping.text(name))
                    .ifPresent(code -> statements.put(CODE, code));
        }
        for (String name : mapping.values().keySet()) {
            if (PARAMETER.matcher(name).matches()) {
                statements.put(name, numbers(mapping.list(name)));
            }
        }
    }

    /** The numbers as text. They are rounded to floats, since some files keep no more digits. */
    private static String numbers(List<Object> values) {
        return values.stream()
                .filter(Number.class::isInstance)
                .map(value -> ((Number) value).floatValue() + 0f)
                .distinct()
                .sorted()
                .map(String::valueOf)
                .collect(Collectors.joining(" "));
    }

    public boolean isStated() {
        return !statements.isEmpty();
    }

    public boolean clashesWith(Crs other) {
        return statements.entrySet().stream()
                .anyMatch(
                        own ->
                                !own.getValue()
                                        .equals(
                                                other.statements.getOrDefault(
                                                        own.getKey(), own.getValue())));
    }

    @Override
    public String toString() {
        return statements.keySet().equals(Set.of(CODE))
                ? String.join("", statements.values())
                : statements.toString();
    }
}
