package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

/** A filter that stores each number as another, with the arithmetic of NumPy. */
@Internal
public abstract class NumericFilter implements Codec {

    private final int storedWidth;
    private final int decodedWidth;

    private NumericFilter(ElementType stored, ElementType decoded) {
        this.storedWidth = stored.width();
        this.decodedWidth = decoded.width();
    }

    /** Each number is stored as its difference from the one before. Integers wrap around. */
    public static Codec delta(ElementType stored, ElementType decoded) {
        boolean integers = isInteger(stored) && isInteger(decoded);
        return new NumericFilter(stored, decoded) {
            @Override
            void decodeOne(byte[] in, int from, byte[] out, int to) {
                int previous = to - decoded.width();
                if (integers) {
                    decoded.putLong(
                            out,
                            to,
                            stored.longAt(in, from)
                                    + (to == 0 ? 0 : decoded.longAt(out, previous)));
                } else {
                    decoded.putDouble(
                            out,
                            to,
                            stored.doubleAt(in, from)
                                    + (to == 0 ? 0 : decoded.doubleAt(out, previous)));
                }
            }
        };
    }

    /** Each number is stored as {@code (x - offset) * scale}. */
    public static Codec scaleOffset(
            ElementType stored, ElementType decoded, double scale, double offset) {
        return new NumericFilter(stored, decoded) {
            @Override
            void decodeOne(byte[] in, int from, byte[] out, int to) {
                decoded.putDouble(out, to, stored.doubleAt(in, from) / scale + offset);
            }
        };
    }

    /** Each number is stored in another type. */
    public static Codec cast(ElementType stored, ElementType decoded) {
        boolean integers = isInteger(stored) && isInteger(decoded);
        return new NumericFilter(stored, decoded) {
            @Override
            void decodeOne(byte[] in, int from, byte[] out, int to) {
                if (integers) {
                    decoded.putLong(out, to, stored.longAt(in, from));
                } else {
                    decoded.putDouble(out, to, stored.doubleAt(in, from));
                }
            }
        };
    }

    abstract void decodeOne(byte[] in, int from, byte[] out, int to);

    @Override
    public Bytes decode(Bytes encoded, int decodedLength) throws IOException {
        int count = encoded.length() / storedWidth;
        Bytes decoded =
                Bytes.allocate(
                        CodecChain.claimedLength((long) count * decodedWidth, decodedLength));
        for (int i = 0; i < count; i++) {
            decodeOne(
                    encoded.array(),
                    encoded.offset() + i * storedWidth,
                    decoded.array(),
                    i * decodedWidth);
        }
        return decoded;
    }

    @Override
    public long encodedLength(int decodedLength) {
        return (long) (decodedLength / decodedWidth) * storedWidth;
    }

    private static boolean isInteger(ElementType type) {
        return type.kind() != ElementType.Kind.FLOAT;
    }
}
