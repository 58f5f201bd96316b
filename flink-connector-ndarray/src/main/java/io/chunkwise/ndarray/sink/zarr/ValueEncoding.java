package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.cf.TimeUnits;
import io.chunkwise.ndarray.format.zarr.ZarrStore;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What a variable's stored values stand for.
 *
 * @param missing the values that read as NULL, as text; NULL is written as the first
 * @param timeUnits the CF units of a time, else empty
 * @param calendar the CF calendar of a time, else empty
 * @param scale a value is the stored one times this, plus the offset
 * @param booleans whether integers stand for booleans
 * @param nullArrays whether a cell whose elements are all missing is one NULL
 */
@Internal
public record ValueEncoding(
        List<String> missing,
        String timeUnits,
        String calendar,
        double scale,
        double offset,
        boolean booleans,
        boolean nullArrays)
        implements Serializable {

    /** The attributes that decide an encoding, beside the units and the calendar of a time. */
    public static final Set<String> ATTRIBUTES =
            Set.of(
                    "_ARRAY_DIMENSIONS",
                    "_FillValue",
                    "missing_value",
                    "scale_factor",
                    "add_offset",
                    "_Unsigned",
                    "dtype",
                    ZarrStore.BOOLEAN_ATTRIBUTE,
                    ZarrStore.NULL_ARRAYS_ATTRIBUTE);

    /**
     * The encoding of values that are stored as they are, or whose own attributes say what they
     * stand for.
     */
    static ValueEncoding plain(List<String> missing) {
        return new ValueEncoding(
                missing, "", "", 1, 0, /* booleans= */ false, /* nullArrays= */ false);
    }

    public boolean isPacked() {
        return scale != 1 || offset != 0;
    }

    public Optional<TimeUnits> time() {
        return TimeUnits.parse(timeUnits, calendar);
    }
}
