package io.chunkwise.ndarray.model;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class HalfFloatsTest {

    @Test
    void everyValueFollowsTheDefinitionAndSurvivesARoundTrip() {
        for (int bits = 0; bits < 0x7c00; bits++) {
            int exponent = bits >> 10;
            double defined =
                    exponent == 0
                            ? bits * 0x1p-24
                            : (1 + (bits & 0x3ff) / 1024.0) * Math.pow(2, exponent - 15);
            assertThat((double) HalfFloats.toFloat((short) bits)).isEqualTo(defined);
            assertThat(HalfFloats.fromDouble(-defined)).isEqualTo((short) (bits | 0x8000));
        }
        assertThat(HalfFloats.toFloat(HalfFloats.fromDouble(65520))).isInfinite();
        assertThat(HalfFloats.toFloat(HalfFloats.fromDouble(2049))).isEqualTo(2048);
        assertThat(HalfFloats.toFloat(HalfFloats.fromDouble(Double.NaN))).isNaN();
    }
}
