package io.chunkwise.ndarray.batch;

import org.junit.jupiter.api.Test;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.DoubleStream;

import static org.assertj.core.api.Assertions.assertThat;

class FloatCounterTest {

    private static final double[] NUMBERS =
            DoubleStream.of(
                            0,
                            Double.MIN_VALUE,
                            Float.MIN_VALUE,
                            0.1,
                            0.1f,
                            300,
                            Math.nextUp(300.0),
                            Math.nextUp(300f),
                            Float.MAX_VALUE,
                            1e300,
                            Double.POSITIVE_INFINITY)
                    .flatMap(number -> DoubleStream.of(number, -number))
                    .toArray();

    @Test
    void countsWhatComparingEachCellDoes() {
        int offset = 3;
        ByteBuffer cells =
                ByteBuffer.allocate(offset + Float.BYTES * (NUMBERS.length + 2))
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .position(offset);
        DoubleStream.of(NUMBERS).forEach(number -> cells.putFloat((float) number));
        // NaN of either sign.
        cells.putInt(0x7f800001).putInt(0xffc00000);
        for (double fill : new double[] {Double.NaN, 0, -300, 0.1, 0.1f}) {
            FloatCounter counter = new FloatCounter(fill);
            for (double least : NUMBERS) {
                for (double most : NUMBERS) {
                    long expected =
                            DoubleStream.of(NUMBERS)
                                    .map(number -> (float) number)
                                    .filter(cell -> cell >= least && cell <= most && cell != fill)
                                    .count();
                    assertThat(
                                    counter.count(
                                            cells.array(), offset, NUMBERS.length + 2, least, most))
                            .as("from %s to %s without %s", least, most, fill)
                            .isEqualTo(expected);
                }
            }
        }
    }
}
