package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The text in which OGC spells a coordinate reference system. */
@Internal
public final class WellKnownText {

    /** Parts of a system have codes too. The code at the end of the text is the whole system's. */
    private static final Pattern CODE =
            Pattern.compile("(?:AUTHORITY|ID)\\[\"EPSG\", *\"?(\\d+)\"?]]\\s*$");

    private WellKnownText() {}

    /** The system's code, such as {@code EPSG:4326}, if the text states one. */
    public static Optional<String> epsgCode(String text) {
        Matcher code = CODE.matcher(text);
        return code.find() ? Optional.of("EPSG:" + code.group(1)) : Optional.empty();
    }
}
