package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.ndarray.codec.Blosc;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.codec.Compression;
import io.chunkwise.ndarray.codec.Crc32cCheck;
import io.chunkwise.ndarray.codec.Fletcher32Check;
import io.chunkwise.ndarray.codec.NumericFilter;
import io.chunkwise.ndarray.codec.Shuffle;

import com.fasterxml.jackson.databind.JsonNode;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The codecs that both versions of Zarr take from numcodecs, by name. */
final class ZarrCodecs {

    private ZarrCodecs() {}

    static boolean isVariableLength(String name) {
        return name.equals("vlen-utf8") || name.equals("vlen-bytes");
    }

    /**
     * The steps of one codec, in the order in which they encode.
     *
     * @param input the type that a filter applies to if its configuration names none
     */
    static List<Codec> named(String name, JsonNode configuration, ZarrType input)
            throws IOException {
        return switch (name) {
            case "blosc" -> List.of(new Blosc());
            case "zstd" -> List.of(Compression.ZSTD);
            case "gzip" -> List.of(Compression.GZIP);
            case "zlib" -> List.of(Compression.ZLIB);
            case "lz4" -> List.of(Compression.LZ4);
            case "crc32c" -> List.of(new Crc32cCheck());
            case "fletcher32" -> List.of(new Fletcher32Check());
            case "shuffle" -> {
                // netCDF-C writes 0 for the size of the array's elements.
                int size = configuration.path("elementsize").asInt(Integer.BYTES);
                yield List.of(new Shuffle(size == 0 ? input.cellWidth() : size));
            }
            // Bit rounding only clears low bits when writing, so there is nothing to undo.
            case "bitround" -> List.of();
            case "delta", "fixedscaleoffset", "quantize", "astype" ->
                    numericFilter(name, configuration, input);
            default -> throw new IOException("the codec '" + name + "' is not supported");
        };
    }

    /** The type that a codec with this configuration makes of its input. */
    static ZarrType storedType(JsonNode configuration, ZarrType input) throws IOException {
        return type(configuration, "astype", type(configuration, "encode_dtype", input));
    }

    private static List<Codec> numericFilter(String name, JsonNode configuration, ZarrType input)
            throws IOException {
        ZarrType decoded = type(configuration, "dtype", type(configuration, "decode_dtype", input));
        ZarrType stored = storedType(configuration, decoded);
        if (!decoded.element().isNumber() || !stored.element().isNumber() || decoded.complex()) {
            throw new IOException("the codec '" + name + "' is supported for real numbers only");
        }
        List<Codec> steps = new ArrayList<>(decoded.toLittleEndian());
        steps.add(
                switch (name) {
                    case "delta" -> NumericFilter.delta(stored.element(), decoded.element());
                    case "fixedscaleoffset" ->
                            NumericFilter.scaleOffset(
                                    stored.element(),
                                    decoded.element(),
                                    number(configuration, "scale"),
                                    number(configuration, "offset"));
                    default -> NumericFilter.cast(stored.element(), decoded.element());
                });
        steps.addAll(stored.toLittleEndian());
        return steps;
    }

    private static ZarrType type(JsonNode configuration, String member, ZarrType otherwise)
            throws IOException {
        return configuration.hasNonNull(member)
                ? ZarrType.ofNumpy(configuration.get(member).asText())
                : otherwise;
    }

    private static double number(JsonNode configuration, String member) throws IOException {
        if (!configuration.path(member).isNumber()) {
            throw new IOException("the filter's '" + member + "' is not a number");
        }
        return configuration.get(member).asDouble();
    }
}
