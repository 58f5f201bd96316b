package io.chunkwise.ndarray.collection;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A pattern such as {@code {scene}/{variable}.tif}, for paths below a collection's folder. Each
 * {@code {name}} is a capture: it matches text within one folder or file name.
 */
@Internal
public final class PathPattern {

    static final String VARIABLE = "variable";

    private static final Pattern TOKEN = Pattern.compile("\\{([^{}/]+)}|\\*\\*/|\\*|[{}]");

    private final List<String> names = new ArrayList<>();
    private final Pattern regex;

    public PathPattern(String pattern) {
        StringBuilder translated = new StringBuilder();
        Matcher token = TOKEN.matcher(pattern);
        int done = 0;
        while (token.find()) {
            translated.append(Pattern.quote(pattern.substring(done, token.start())));
            done = token.end();
            String name = token.group(1);
            if (name != null && names.contains(name)) {
                translated.append("(?:\\").append(names.indexOf(name) + 1).append(')');
            } else if (name != null) {
                names.add(name);
                translated.append("([^/]+)");
            } else if (token.group().startsWith("*")) {
                translated.append(token.group().equals("*") ? "[^/]*" : "(?:[^/]+/)*");
            } else {
                throw new ValidationException(
                        "The 'path.pattern' '"
                                + pattern
                                + "' has a brace that is not part of a {name}.");
            }
        }
        regex = Pattern.compile(translated + Pattern.quote(pattern.substring(done)));
    }

    /** The names of the captures that become columns, which is all but {@code {variable}}. */
    public List<String> columns() {
        return names.stream().filter(name -> !name.equals(VARIABLE)).toList();
    }

    /** Every capture in the pattern's order, or null if the relative path does not match. */
    @Nullable Map<String, String> match(String path) {
        Matcher matcher = regex.matcher(path);
        if (!matcher.matches()) {
            return null;
        }
        Map<String, String> captures = new LinkedHashMap<>();
        names.forEach(name -> captures.put(name, matcher.group(captures.size() + 1)));
        return captures;
    }
}
