package io.chunkwise.ndarray.format.grib;

import java.math.BigDecimal;
import java.util.Optional;

/**
 * What a field's values measure, and their level, time and ensemble member.
 *
 * @param qualifier an ending for the variable's name if the values are not the plain parameter,
 *     such as "_p90" for a percentile; else empty
 * @param unsupported the product's template, if it cannot be read
 */
record Product(
        int centre,
        Parameter parameter,
        String qualifier,
        Level level,
        Period period,
        Member member,
        SpectralBin bin,
        Optional<String> unsupported) {

    /**
     * The number of an ensemble's member, or a negative constant for an ensemble's mean or a field
     * of no ensemble.
     */
    record Member(int number) {

        static final Member NONE = new Member(-1);
        static final Member MEAN = new Member(-2);

        boolean isNumbered() {
            return number >= 0;
        }
    }

    /** A part of a spectrum of ocean waves. Its numbers count from 1. */
    record SpectralBin(int direction, int frequency) {

        static final SpectralBin NONE = new SpectralBin(0, 0);
    }

    /** A number as part of a name that SQL needs no quotes for: -0.25 is "m0p25". */
    static String numberInName(double number) {
        return Double.isNaN(number)
                ? "none"
                : BigDecimal.valueOf(number)
                        .stripTrailingZeros()
                        .toPlainString()
                        .replace('-', 'm')
                        .replace('.', 'p');
    }
}
