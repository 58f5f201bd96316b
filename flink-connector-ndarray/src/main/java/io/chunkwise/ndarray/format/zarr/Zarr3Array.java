package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.codec.CodecChain;
import io.chunkwise.ndarray.format.zarr.commit.StoreView;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.core.fs.Path;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;

import static java.nio.charset.StandardCharsets.UTF_8;

/** An array described by {@code zarr.json}. */
final class Zarr3Array extends ZarrArray {

    private static final String SHARDING = "sharding_indexed";
    private static final Set<String> KNOWN_MEMBERS =
            Set.of(
                    "zarr_format",
                    "node_type",
                    "shape",
                    "data_type",
                    "chunk_grid",
                    "chunk_key_encoding",
                    "fill_value",
                    "codecs",
                    "attributes",
                    "storage_transformers",
                    "dimension_names");

    Zarr3Array(StoreView view, Path folder, JsonNode metadata, Attributes attributes) {
        super(view, folder, metadata, attributes);
    }

    @Override
    List<?> dimensionNames() {
        List<@Nullable String> names = new ArrayList<>();
        metadata.path("dimension_names").forEach(name -> names.add(name.textValue()));
        return names.isEmpty() ? attributes.list("_ARRAY_DIMENSIONS") : names;
    }

    @Override
    ZarrType type() throws IOException {
        return ZarrType.ofVersion3(metadata.path("data_type"));
    }

    /** xarray writes the {@code _FillValue} of floats and of bytes in base64. */
    @Override
    List<Object> missingValues(ZarrType type) {
        String encoded = attributes.text("_FillValue");
        if (type.element().kind() == ElementType.Kind.FLOAT
                && encoded.matches("[A-Za-z0-9+/]{11}=")) {
            return List.of(Bytes.wrap(Base64.getDecoder().decode(encoded)).buffer().getDouble());
        }
        if (type.element().kind() == ElementType.Kind.CHARS
                && encoded.matches("[A-Za-z0-9+/]{2,}={0,2}")
                && encoded.length() % 4 == 0) {
            return List.of(new String(Base64.getDecoder().decode(encoded), UTF_8));
        }
        return List.of();
    }

    @Override
    FileChunks chunks(ZarrType type, int rank) throws IOException {
        requireNoUnknownExtension();
        long[] shape =
                chunkShape(metadata.path("chunk_grid").path("configuration"), "chunk_shape", rank);
        Cells fill = FillValues.cells(metadata.path("fill_value"), type, rank);
        JsonNode codecs = metadata.path("codecs");
        // Any other codec around a shard hides where its chunks are, so it is then read whole.
        if (codecs.size() == 1 && ZarrJson.name(codecs.path(0)).equals(SHARDING)) {
            return new ShardedChunks(
                    storage,
                    keys(),
                    sharding(codecs.path(0).path("configuration"), type, shape, fill));
        }
        ArrayDecoder.Layout layout = ArrayDecoder.Layout.of(type, shape);
        return new ZarrChunks(storage, layout, keys(), decoder(codecs, layout, fill), fill);
    }

    static ChunkDecoder fileDecoder(JsonNode metadata) throws IOException {
        ZarrType type = ZarrType.ofVersion3(metadata.path("data_type"));
        int rank = metadata.path("shape").size();
        long[] shape =
                chunkShape(metadata.path("chunk_grid").path("configuration"), "chunk_shape", rank);
        return decoder(
                metadata.path("codecs"),
                ArrayDecoder.Layout.of(type, shape),
                FillValues.cells(metadata.path("fill_value"), type, rank));
    }

    private void requireNoUnknownExtension() throws IOException {
        for (Map.Entry<String, JsonNode> member : metadata.properties()) {
            if (!KNOWN_MEMBERS.contains(member.getKey())
                    && member.getValue().path("must_understand").asBoolean(true)) {
                throw new IOException("the extension '" + member.getKey() + "' is not supported");
            }
        }
        if (!metadata.path("storage_transformers").isEmpty()) {
            throw new IOException("storage transformers are not supported");
        }
        String grid = ZarrJson.name(metadata.path("chunk_grid"));
        if (!grid.equals("regular")) {
            throw new IOException("the chunk grid '" + grid + "' is not supported");
        }
    }

    private ZarrChunks.Keys keys() throws IOException {
        JsonNode encoding = metadata.path("chunk_key_encoding");
        JsonNode separator = encoding.path("configuration").path("separator");
        return switch (ZarrJson.name(encoding)) {
            case "default" -> keys("c", separator.asText("/"));
            case "v2" -> keys("", separator.asText("."));
            default ->
                    throw new IOException(
                            "the chunk key encoding " + encoding + " is not supported");
        };
    }

    private static ChunkDecoder decoder(JsonNode codecs, ArrayDecoder.Layout plain, Cells fill)
            throws IOException {
        ArrayDecoder.Layout layout = plain;
        ZarrType stored = plain.type();
        List<Codec> chain = new ArrayList<>();
        JsonNode sharding = null;
        boolean serialized = false;
        for (JsonNode codec : codecs) {
            String name = ZarrJson.name(codec);
            JsonNode configuration = codec.path("configuration");
            if (name.equals("transpose")) {
                layout =
                        layout.transposed(
                                LongStream.of(ZarrJson.integers(configuration, "order", 0))
                                        .mapToInt(axis -> (int) Math.min(axis, Limits.MAX_RANK))
                                        .toArray());
            } else if (name.equals("bytes")
                    || name.equals(SHARDING)
                    || ZarrCodecs.isVariableLength(name)) {
                boolean text = plain.type().element().kind() == ElementType.Kind.TEXT;
                if (serialized
                        || (name.equals(SHARDING)
                                ? !chain.isEmpty()
                                : text == name.equals("bytes"))) {
                    throw new IOException(
                            "the codec '" + name + "' does not fit its place or the data type");
                }
                serialized = true;
                sharding = name.equals(SHARDING) ? configuration : null;
                chain.addAll(
                        stored.withOrder(configuration.path("endian").asText().equals("big"))
                                .toLittleEndian());
            } else {
                String plainName = name.replaceFirst("^numcodecs\\.", "");
                chain.addAll(ZarrCodecs.named(plainName, configuration, stored));
                stored = ZarrCodecs.storedType(configuration, stored);
            }
        }
        if (!serialized) {
            throw new IOException("'codecs' has none that turns the array into bytes");
        }
        if (sharding == null) {
            return new ArrayDecoder(layout, chain);
        }
        Sharding shards = sharding(sharding, plain.type(), layout.storedShape(), fill);
        CodecChain outer = new CodecChain(chain, Codec.UNKNOWN);
        int[] strides = layout.strides();
        return bytes -> shards.decodeWhole(outer.decode(bytes)).withStrides(strides);
    }

    private static Sharding sharding(
            JsonNode configuration, ZarrType type, long[] shardShape, Cells fill)
            throws IOException {
        long[] innerShape = chunkShape(configuration, "chunk_shape", shardShape.length);
        long[] indexShape = new long[shardShape.length + 1];
        for (int axis = 0; axis < shardShape.length; axis++) {
            if (shardShape[axis] % innerShape[axis] != 0 || shardShape[axis] > Integer.MAX_VALUE) {
                throw new IOException(
                        "chunks of "
                                + Arrays.toString(innerShape)
                                + " do not fit shards of "
                                + Arrays.toString(shardShape));
            }
            indexShape[axis] = shardShape[axis] / innerShape[axis];
        }
        indexShape[shardShape.length] = 2;
        if (Limits.product(indexShape) > Limits.MAX_METADATA_BYTES / Long.BYTES) {
            throw new IOException("the index of a shard is larger than the limit of 32 MiB");
        }
        ArrayDecoder.Layout inner = ArrayDecoder.Layout.of(type, innerShape);
        ArrayDecoder.Layout index =
                ArrayDecoder.Layout.of(ZarrType.plain(Sharding.INDEX_TYPE), indexShape);
        if (!(decoder(configuration.path("index_codecs"), index, fill)
                        instanceof ArrayDecoder indexDecoder)
                || indexDecoder.encodedLength() == Codec.UNKNOWN) {
            throw new IOException("the codecs of a shard index must give it a fixed size");
        }
        boolean indexFirst = configuration.path("index_location").asText().equals("start");
        return new Sharding(
                inner,
                decoder(configuration.path("codecs"), inner, fill),
                indexDecoder,
                indexFirst,
                fill);
    }
}
