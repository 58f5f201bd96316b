package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import com.fasterxml.jackson.databind.JsonNode;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Reads from an existing variable's metadata how its files must be written. */
@Internal
public final class StoredCoding {

    private static final String SHARDING = "sharding_indexed";
    private static final int HIGHEST_DEFLATE_LEVEL = 9;

    private final Variable variable;
    private final List<ByteStep> steps = new ArrayList<>();
    private List<Integer> order;
    private String keyPrefix = "";
    private String keySeparator = ".";
    private boolean bigEndian;
    private boolean sharded;
    private ArrayCoding.ShardIndex shardIndex = ArrayCoding.ShardIndex.STANDARD;

    /**
     * @param variable as it was read from the document, which is therefore valid
     * @throws IOException if the variable cannot be written. It gives only the reason, and the
     *     caller adds the path.
     */
    public StoredCoding(Variable variable, JsonNode document) throws IOException {
        this.variable = variable;
        int rank = document.path("shape").size();
        this.order = ArrayCoding.ascending(rank);
        if (rank != variable.dimensions().size()) {
            throw new IOException("it holds complex numbers");
        }
        for (int axis = 0; axis < rank; axis++) {
            if (document.path("shape").path(axis).asLong()
                    != variable.dimensions().get(axis).length()) {
                throw new IOException("the consolidated metadata has another shape for it");
            }
        }
        if (document.path("zarr_format").asInt() == 2) {
            readVersion2(document);
        } else {
            readVersion3(document);
        }
    }

    /**
     * @param axes see {@link ArrayCoding}; any further dimension is that of a cell's elements
     */
    public ArrayCoding coding(List<Integer> axes, String background) {
        boolean hasElements = axes.size() < order.size();
        return new ArrayCoding(
                axes,
                order,
                keyPrefix,
                keySeparator,
                hasElements ? variable.chunks().chunkShape()[axes.size()] : 0,
                hasElements ? variable.chunks().fileShape()[axes.size()] : 0,
                bigEndian && hasByteOrder(),
                List.copyOf(steps),
                shardIndex,
                background);
    }

    /**
     * The variable's chunking in the order of the table's dimensions, with 1 for those that the
     * variable lacks.
     */
    public Chunking chunking(List<Integer> axes, int rank) {
        Function<int[], List<Integer>> reordered =
                shape ->
                        IntStream.range(0, rank)
                                .mapToObj(
                                        axis -> axes.contains(axis) ? shape[axes.indexOf(axis)] : 1)
                                .toList();
        return new Chunking(
                reordered.apply(variable.chunks().chunkShape()),
                sharded ? reordered.apply(variable.chunks().fileShape()) : List.of());
    }

    private boolean hasByteOrder() {
        ElementType type = variable.type();
        return type.kind() == ElementType.Kind.UNICODE || (type.isNumber() && type.width() > 1);
    }

    private void readVersion2(JsonNode document) throws IOException {
        if (document.path("order").asText().equals("F")) {
            order = order.stream().sorted(Comparator.reverseOrder()).toList();
        }
        keySeparator = document.path("dimension_separator").asText(".");
        bigEndian = document.path("dtype").asText().startsWith(">");
        for (JsonNode filter : document.path("filters")) {
            add(filter.path("id").asText(), filter);
        }
        if (document.hasNonNull("compressor")) {
            add(document.get("compressor").path("id").asText(), document.get("compressor"));
        }
    }

    private void readVersion3(JsonNode document) throws IOException {
        JsonNode keys = document.path("chunk_key_encoding");
        keyPrefix = name(keys).equals("default") ? "c" : "";
        keySeparator =
                keys.path("configuration")
                        .path("separator")
                        .asText(keyPrefix.isEmpty() ? "." : "/");
        JsonNode codecs = document.path("codecs");
        if (codecs.size() == 1 && name(codecs.get(0)).equals(SHARDING)) {
            JsonNode sharding = codecs.get(0).path("configuration");
            sharded = true;
            shardIndex = shardIndex(sharding);
            codecs = sharding.path("codecs");
        }
        for (JsonNode codec : codecs) {
            add(name(codec).replaceFirst("^numcodecs\\.", ""), codec.path("configuration"));
        }
    }

    private static ArrayCoding.ShardIndex shardIndex(JsonNode sharding) throws IOException {
        JsonNode codecs = sharding.path("index_codecs");
        boolean checksummed = name(codecs.path(1)).equals("crc32c");
        if (codecs.size() != (checksummed ? 2 : 1)
                || isBigEndian(codecs.path(0).path("configuration"))) {
            throw new IOException("its shards' index has the codecs " + codecs);
        }
        return new ArrayCoding.ShardIndex(
                sharding.path("index_location").asText().equals("start"), checksummed);
    }

    private void add(String codec, JsonNode configuration) throws IOException {
        int level = configuration.path("level").asInt(1);
        int deflateLevel = level < 0 ? 1 : Math.min(level, HIGHEST_DEFLATE_LEVEL);
        switch (codec) {
            case "transpose" -> {
                List<Integer> earlier = order;
                order =
                        IntStream.range(0, earlier.size())
                                .mapToObj(
                                        i ->
                                                earlier.get(
                                                        configuration
                                                                .path("order")
                                                                .path(i)
                                                                .asInt()))
                                .toList();
            }
            case "bytes" -> bigEndian = isBigEndian(configuration);
            // Rounding only helps the compressor; values read right without it.
            case "vlen-utf8", "vlen-bytes", "bitround" -> {}
            case "quantize" -> requireSameType(codec, configuration);
            case "delta" -> {
                requireSameType(codec, configuration);
                if (variable.type().kind() == ElementType.Kind.FLOAT) {
                    throw lossy(codec);
                }
                add(ByteStep.Method.DELTA, 0, variable.type().width());
            }
            case "shuffle" -> {
                // netCDF-C writes 0 for the size of the array's elements.
                int size = configuration.path("elementsize").asInt(Integer.BYTES);
                add(ByteStep.Method.SHUFFLE, 0, size > 0 ? size : variable.type().width());
            }
            case "blosc" ->
                    add(
                            configuration.path("cname").asText().matches("zstd|zlib")
                                    ? ByteStep.Method.BLOSC_ZSTD
                                    : ByteStep.Method.BLOSC_LZ4,
                            configuration.path("clevel").asInt(1),
                            configuration.path("shuffle").asText().matches("0|noshuffle")
                                    ? 1
                                    : variable.type().width());
            case "zstd" -> add(ByteStep.Method.ZSTD, level, 1);
            case "gzip" -> add(ByteStep.Method.GZIP, deflateLevel, 1);
            case "zlib" -> add(ByteStep.Method.ZLIB, deflateLevel, 1);
            case "lz4" -> add(ByteStep.Method.LZ4, 0, 1);
            case "crc32c" -> steps.add(ByteStep.CHECKSUM);
            case SHARDING -> throw new IOException("its shards are inside other codecs");
            default -> throw lossy(codec);
        }
    }

    private void add(ByteStep.Method method, int level, int width) {
        steps.add(new ByteStep(method, level, width));
    }

    private void requireSameType(String codec, JsonNode configuration) throws IOException {
        ElementType type = variable.type();
        String own = "[<|]?" + type.toString().charAt(0) + type.width() + "|" + type;
        for (String member : List.of("dtype", "astype")) {
            if (bigEndian
                    || (configuration.hasNonNull(member)
                            && !configuration.get(member).asText().matches(own))) {
                throw lossy(codec);
            }
        }
    }

    private static boolean isBigEndian(JsonNode configuration) {
        return configuration.path("endian").asText().equals("big");
    }

    private static String name(JsonNode extension) {
        return extension.isTextual() ? extension.asText() : extension.path("name").asText();
    }

    private static IOException lossy(String codec) {
        return new IOException("its filter '" + codec + "' may change the values that are written");
    }
}
