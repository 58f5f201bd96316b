package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import java.util.List;
import java.util.Optional;

/**
 * Variables that belong together: one file, or one group of it.
 *
 * @param format what to call the format, such as "Zarr 3"
 * @param groups the names of the groups directly below this one
 */
@Internal
public record Dataset(
        Path path,
        String format,
        Attributes attributes,
        List<Variable> variables,
        List<String> groups) {

    public Optional<Variable> variable(String name) {
        return variables.stream().filter(variable -> variable.name().equals(name)).findFirst();
    }

    /** In order of first use. Variables may disagree on a length, so a name can repeat. */
    public List<Dimension> dimensions() {
        return variables.stream()
                .flatMap(variable -> variable.dimensions().stream())
                .distinct()
                .toList();
    }
}
