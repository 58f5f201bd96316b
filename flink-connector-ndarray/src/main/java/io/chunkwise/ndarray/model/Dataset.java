package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import java.util.List;
import java.util.Optional;

/**
 * Variables that belong together: one file, or one group of it. It holds nothing open.
 *
 * @param format what to call the format, such as "Zarr 3"
 * @param name its name in a store of many datasets, else empty
 * @param groups the names of the groups directly below this one
 * @param groupsAreViews whether the groups only select among this dataset's own variables
 */
@Internal
public record Dataset(
        Path path,
        String name,
        String format,
        Attributes attributes,
        List<Variable> variables,
        List<String> groups,
        boolean groupsAreViews) {

    /** The attribute in which a raster states its coordinate reference system. */
    public static final String CRS = "crs";

    public Dataset(
            Path path,
            String format,
            Attributes attributes,
            List<Variable> variables,
            List<String> groups) {
        this(path, "", format, attributes, variables, groups, /* groupsAreViews= */ false);
    }

    public Dataset withVariables(List<Variable> others) {
        return new Dataset(path, name, format, attributes, others, groups, groupsAreViews);
    }

    public Dataset withAttributes(Attributes others) {
        return new Dataset(path, name, format, others, variables, groups, groupsAreViews);
    }

    public Optional<Variable> variable(String wanted) {
        return variables.stream().filter(variable -> variable.name().equals(wanted)).findFirst();
    }

    /**
     * The variables' dimensions, in order of first use. Variables may disagree on a length, so a
     * name can repeat.
     */
    public List<Dimension> dimensions() {
        return variables.stream()
                .flatMap(variable -> variable.dimensions().stream())
                .distinct()
                .toList();
    }
}
