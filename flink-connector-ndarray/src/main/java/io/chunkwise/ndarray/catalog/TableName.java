package io.chunkwise.ndarray.catalog;

import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A table's name: {@code path[#/group][#dimension,dimension]}.
 *
 * @param path from the catalog's root
 * @param dimensions empty for the main grid
 */
record TableName(String path, String group, List<String> dimensions) {

    private static final Pattern PARTS = Pattern.compile("(?s)(.+?)(?:#/([^#]+))?(?:#([^#/]+))?");

    static TableName of(String path) {
        return new TableName(path, "", List.of());
    }

    static TableName parse(String name) {
        Matcher parts = PARTS.matcher(name);
        return !parts.matches()
                ? of(name)
                : new TableName(
                        parts.group(1),
                        Objects.toString(parts.group(2), ""),
                        parts.group(3) == null ? List.of() : List.of(parts.group(3).split(",")));
    }

    TableName below(String child) {
        return new TableName(path, group.isEmpty() ? child : group + "/" + child, List.of());
    }

    @Override
    public String toString() {
        return path
                + (group.isEmpty() ? "" : "#/" + group)
                + (dimensions.isEmpty() ? "" : "#" + String.join(",", dimensions));
    }
}
