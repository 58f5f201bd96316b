package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.ndarray.codec.Blosc;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.codec.Compression;
import io.chunkwise.ndarray.codec.Fletcher32Check;
import io.chunkwise.ndarray.codec.Lzf;
import io.chunkwise.ndarray.codec.NBit;
import io.chunkwise.ndarray.codec.ScaleOffset;
import io.chunkwise.ndarray.codec.Shuffle;
import io.chunkwise.ndarray.codec.Szip;
import io.chunkwise.ndarray.format.file.Encoding;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.model.ElementType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** An array's filter pipeline. */
final class Filters {

    private static final int DEFLATE = 1;
    private static final int SHUFFLE = 2;
    private static final int FLETCHER32 = 3;
    private static final int SZIP = 4;
    private static final int NBIT = 5;
    private static final int SCALE_OFFSET = 6;
    private static final int LZF = 32000;
    private static final int BLOSC = 32001;
    private static final int ZSTD = 32015;
    private static final int FIRST_UNRESERVED = 256;
    private static final Map<Integer, String> OTHERS =
            Map.of(307, "bzip2", 32004, "lz4", 32008, "bitshuffle", 32013, "zfp");

    private static final int NBIT_OF_NUMBERS = 1;
    private static final int SCALED_BY_DECIMALS = 0;
    private static final int SCALED_INTEGERS = 2;

    /** A filter that finds nothing to save stores the chunk as it is. */
    private static final Codec UNCHANGED = (encoded, length) -> encoded.narrow(0, encoded.length());

    private Filters() {}

    /** The codecs in the order in which they encode. */
    static List<Codec> read(Hdf5File file, @Nullable FileCursor message, Encoding encoding)
            throws IOException {
        List<Codec> codecs = new ArrayList<>();
        if (message == null) {
            return codecs;
        }
        boolean old = message.u8() == 1;
        int count = message.u8();
        file.require(count <= Integer.SIZE, "an array has too many filters");
        message.skip(old ? 6 : 0);
        for (int i = 0; i < count; i++) {
            int id = message.u16();
            int nameBytes = old || id >= FIRST_UNRESERVED ? message.u16() : 0;
            message.skip(2);
            int parameterCount = message.u16();
            message.skip(nameBytes);
            FileCursor parameters =
                    message.take(
                            (long) Integer.BYTES
                                    * (parameterCount + (old ? parameterCount % 2 : 0)));
            codecs.add(codec(id, parameters, encoding));
        }
        return codecs;
    }

    private static Codec codec(int id, FileCursor parameters, Encoding encoding)
            throws IOException {
        return switch (id) {
            case DEFLATE -> Compression.ZLIB;
            case SHUFFLE ->
                    new Shuffle(
                            parameters.remaining() == 0
                                    ? encoding.storedWidth()
                                    : next(parameters));
            case FLETCHER32 -> new Fletcher32Check();
            case SZIP ->
                    new Szip(
                            next(parameters), next(parameters), next(parameters), next(parameters));
            case NBIT -> nbit(parameters);
            case SCALE_OFFSET -> scaleOffset(parameters, encoding.type());
            case LZF -> new Lzf();
            case BLOSC -> new Blosc();
            case ZSTD -> Compression.ZSTD;
            default ->
                    throw new UnsupportedFeatureException(
                            "the filter " + OTHERS.getOrDefault(id, "number " + id));
        };
    }

    private static Codec nbit(FileCursor parameters) throws IOException {
        // The first parameter is the number of parameters.
        parameters.skip(Integer.BYTES);
        if (next(parameters) != 0) {
            return UNCHANGED;
        }
        int cells = next(parameters);
        if (next(parameters) != NBIT_OF_NUMBERS) {
            throw new UnsupportedFeatureException("the filter nbit on cells that are no numbers");
        }
        return new NBit(
                cells, next(parameters), next(parameters) != 0, next(parameters), next(parameters));
    }

    private static Codec scaleOffset(FileCursor parameters, ElementType type) throws IOException {
        int method = next(parameters);
        int factor = next(parameters);
        int cells = next(parameters);
        // The cells' class, size and sign are those of the array's type.
        parameters.skip(3 * Integer.BYTES);
        boolean bigEndian = next(parameters) != 0;
        Long fill = next(parameters) != 0 ? parameters.u64() : null;
        boolean floats = type.kind() == ElementType.Kind.FLOAT;
        if (!type.isNumber() || method != (floats ? SCALED_BY_DECIMALS : SCALED_INTEGERS)) {
            throw new UnsupportedFeatureException(
                    "the filter scaleoffset with the method " + method);
        }
        // For integers, the factor is the number of bits that the writer asked for.
        return !floats && factor == Byte.SIZE * type.width()
                ? UNCHANGED
                : new ScaleOffset(cells, type, bigEndian, floats ? factor : 0, fill);
    }

    private static int next(FileCursor parameters) throws IOException {
        return (int) parameters.u32();
    }
}
