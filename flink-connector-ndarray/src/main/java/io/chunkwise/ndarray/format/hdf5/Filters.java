package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.ndarray.codec.Blosc;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.codec.Compression;
import io.chunkwise.ndarray.codec.Fletcher32Check;
import io.chunkwise.ndarray.codec.Shuffle;
import io.chunkwise.ndarray.format.file.FileCursor;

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
    private static final int BLOSC = 32001;
    private static final int ZSTD = 32015;
    private static final int FIRST_UNRESERVED = 256;
    private static final Map<Integer, String> OTHERS =
            Map.of(
                    4,
                    "szip",
                    5,
                    "nbit",
                    6,
                    "scaleoffset",
                    307,
                    "bzip2",
                    32000,
                    "lzf",
                    32004,
                    "lz4",
                    32008,
                    "bitshuffle",
                    32013,
                    "zfp");

    private Filters() {}

    /** The codecs in the order in which they encode. */
    static List<Codec> read(Hdf5File file, @Nullable FileCursor message, int cellBytes)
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
            codecs.add(
                    switch (id) {
                        case DEFLATE -> Compression.ZLIB;
                        case SHUFFLE ->
                                new Shuffle(
                                        parameterCount == 0 ? cellBytes : (int) parameters.u32());
                        case FLETCHER32 -> new Fletcher32Check();
                        case BLOSC -> new Blosc();
                        case ZSTD -> Compression.ZSTD;
                        default ->
                                throw new UnsupportedFeatureException(
                                        "the filter " + OTHERS.getOrDefault(id, "number " + id));
                    });
        }
        return codecs;
    }
}
