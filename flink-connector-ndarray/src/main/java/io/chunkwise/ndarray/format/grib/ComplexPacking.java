package io.chunkwise.ndarray.format.grib;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.BitReader;

import java.io.IOException;
import java.util.BitSet;

/**
 * GRIB 2's templates 5.2 and 5.3. The values are cut into groups, each with its own reference and
 * number of bits. With spatial differencing, they are first or second differences.
 */
final class ComplexPacking {

    private static final int PRIMARY_AND_SECONDARY_MISSING = 2;

    private final Section template;
    private final FieldValues values;
    private final int referenceBits;

    /** How many of a group's highest codes mean "missing": 0, 1 or 2. */
    private final int missingCodes;

    private final int order;
    private final int[] firstValues = new int[2];
    private int leastDifference;

    private final int[] run = new int[FieldValues.RUN];
    private final BitSet missingInRun = new BitSet();
    private int runLength;
    private int emitted;

    private int restored;
    private int previous;
    private int beforePrevious;

    private ComplexPacking(Section template, boolean differenced, FieldValues values)
            throws IOException {
        this.template = template;
        this.values = values;
        this.referenceBits = template.u8(20);
        this.missingCodes = template.u8(23);
        this.order = differenced ? template.u8(48) : 0;
        require(referenceBits <= Integer.SIZE, "its groups' references are too wide");
        require(missingCodes <= PRIMARY_AND_SECONDARY_MISSING, "its missing values are invalid");
        require(order <= firstValues.length, "its differences are of order " + order);
    }

    /** A constant field has no groups, and no data. */
    static boolean isConstant(Section template, Bytes data) throws IOException {
        return template.unsigned(32, 4) == 0 || (template.u8(20) == 0 && data.length() == 0);
    }

    static void decode(Section template, boolean differenced, Bytes data, FieldValues values)
            throws IOException {
        new ComplexPacking(template, differenced, values).readGroups(data);
    }

    private void readGroups(Bytes data) throws IOException {
        long groups = template.unsigned(32, 4);
        int leastWidth = template.u8(36);
        int widthBits = template.u8(37);
        long leastLength = template.unsigned(38, 4);
        int lengthStep = template.u8(42);
        long lastLength = template.unsigned(43, 4);
        int lengthBits = template.u8(47);
        require(
                groups <= values.count() + 1L
                        && widthBits < Integer.SIZE
                        && lengthBits < Integer.SIZE,
                "its groups are described wrongly");

        BitReader in = new BitReader(readFirstValues(new Section(data)));
        BitReader references = in.take(groups * referenceBits);
        BitReader widths = in.take(groups * widthBits);
        BitReader lengths = in.take(groups * lengthBits);
        long left = values.count();
        for (long group = 1; group <= groups; group++) {
            long width = (long) leastWidth + widths.read(widthBits);
            long length =
                    group == groups
                            ? lastLength
                            : leastLength + (long) lengthStep * lengths.read(lengthBits);
            left -= length;
            require(width <= Integer.SIZE && left >= 0, "a group is too wide or too long");
            readGroup(in, references.read(referenceBits), (int) width, (int) length);
        }
        in.requireNoOverrun();
        emitRun();
    }

    /** Reads what differencing starts from, and returns the rest of the data. */
    private Bytes readFirstValues(Section data) throws IOException {
        int width = order == 0 ? 0 : template.u8(49);
        require(width <= Long.BYTES, "its first values are too wide");
        if (width == 0) {
            return data.from(1);
        }
        for (int i = 0; i < order; i++) {
            firstValues[i] = (int) data.unsigned(1 + i * width, width);
        }
        leastDifference = (int) data.signed(1 + order * width, width);
        return data.from(1 + (order + 1) * width);
    }

    private void readGroup(BitReader in, int reference, int width, int length) {
        for (int left = length; left > 0; ) {
            int start = runLength;
            int end = Math.min(run.length, start + left);
            if (missingCodes == 0) {
                in.readAdding(width, reference, run, start, end);
            } else {
                in.readAdding(width, 0, run, start, end);
                addReferenceUnlessMissing(reference, width, start, end);
            }
            left -= end - start;
            runLength = end;
            if (end == run.length) {
                emitRun();
            }
        }
    }

    /**
     * Marks the missing values, and adds the group's reference. In a group whose values have no
     * bits, the reference itself may be a missing code.
     */
    private void addReferenceUnlessMissing(int reference, int width, int start, int end) {
        long highest = (1L << (width == 0 ? referenceBits : width)) - 1;
        for (int i = start; i < end; i++) {
            if (highest - Integer.toUnsignedLong(width == 0 ? reference : run[i]) < missingCodes) {
                missingInRun.set(i);
            }
            run[i] += reference;
        }
    }

    private void emitRun() {
        // Each difference is from the previous value that is present, so missing values are
        // skipped.
        for (int start = missingInRun.nextClearBit(0); order > 0 && start < runLength; ) {
            int missing = missingInRun.nextSetBit(start);
            int end = missing < 0 ? runLength : missing;
            undoDifferences(start, end);
            start = missingInRun.nextClearBit(end);
        }
        values.accept(run, runLength);
        for (int i = missingInRun.nextSetBit(0); i >= 0; i = missingInRun.nextSetBit(i + 1)) {
            values.setMissing(emitted + i);
        }
        emitted += runLength;
        runLength = 0;
        missingInRun.clear();
    }

    private void undoDifferences(int start, int end) {
        int i = start;
        for (; restored < order && i < end; i++) {
            beforePrevious = previous;
            previous = firstValues[restored++];
            run[i] = previous;
        }
        int value = previous;
        int least = leastDifference;
        if (order == 1) {
            for (; i < end; i++) {
                value += run[i] + least;
                run[i] = value;
            }
        } else {
            int slope = previous - beforePrevious;
            for (; i < end; i++) {
                slope += run[i] + least;
                value += slope;
                run[i] = value;
            }
            beforePrevious = value - slope;
        }
        previous = value;
    }

    private static void require(boolean condition, String problem) throws IOException {
        if (!condition) {
            throw new IOException(problem);
        }
    }
}
