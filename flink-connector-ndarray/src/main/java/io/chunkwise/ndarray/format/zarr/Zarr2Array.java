package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.format.zarr.commit.StoreView;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.core.fs.Path;

import com.fasterxml.jackson.databind.JsonNode;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** An array described by {@code .zarray} and {@code .zattrs}. */
final class Zarr2Array extends ZarrArray {

    /** xarray's attribute for the names of an array's dimensions. */
    static final String DIMENSIONS = "_ARRAY_DIMENSIONS";

    private final boolean writtenByNetcdf;

    private Zarr2Array(
            StoreView view,
            Path folder,
            JsonNode metadata,
            Attributes attributes,
            boolean writtenByNetcdf) {
        super(view, folder, metadata, attributes);
        this.writtenByNetcdf = writtenByNetcdf;
    }

    /**
     * @param root the attributes of the store's root
     */
    static Zarr2Array of(
            StoreView view,
            Path folder,
            JsonNode metadata,
            Attributes attributes,
            Attributes root) {
        if (!NcZarr.wroteStore(root) && !NcZarr.wroteArray(metadata, attributes)) {
            return new Zarr2Array(view, folder, metadata, attributes, /* writtenByNetcdf= */ false);
        }
        Attributes standard = NcZarr.standardAttributes(metadata, attributes);
        return new Zarr2Array(
                view,
                folder,
                NcZarr.standardMetadata(metadata, standard),
                standard,
                /* writtenByNetcdf= */ true);
    }

    @Override
    List<?> dimensionNames() {
        return attributes.list(DIMENSIONS);
    }

    @Override
    ZarrType type() throws IOException {
        JsonNode dtype = metadata.path("dtype");
        return ZarrType.ofNumpy(dtype.isTextual() ? dtype.asText() : dtype.toString());
    }

    /**
     * The fill value means "missing" only if the array names its dimensions, as xarray's do,
     * because xarray stores {@code _FillValue} there. To plain zarr-python it is only what an array
     * starts as, and 0 unless the user chose another.
     */
    @Override
    List<Object> missingValues(ZarrType type) throws IOException {
        JsonNode fill = metadata.path("fill_value");
        return attributes.get(DIMENSIONS) != null
                        && FillValues.isGiven(fill, type)
                        && !type.complex()
                ? List.of(FillValues.value(fill, type))
                : List.of();
    }

    @Override
    FileChunks chunks(ZarrType type, int rank) throws IOException {
        ArrayDecoder.Layout layout =
                ArrayDecoder.Layout.of(type, chunkShape(metadata, "chunks", rank));
        String order = metadata.path("order").asText();
        if (order.equals("F")) {
            layout =
                    layout.transposed(
                            IntStream.range(0, rank).map(axis -> rank - 1 - axis).toArray());
        } else if (!order.equals("C")) {
            throw new IOException("the order '" + order + "' is neither 'C' nor 'F'");
        }
        List<JsonNode> steps = new ArrayList<>();
        metadata.path("filters").forEach(steps::add);
        if (metadata.hasNonNull("compressor")) {
            steps.add(metadata.get("compressor"));
        }
        if (type.element().kind() == ElementType.Kind.TEXT) {
            String objectCodec = steps.isEmpty() ? "" : steps.remove(0).path("id").asText();
            if (!ZarrCodecs.isVariableLength(objectCodec)) {
                throw new IOException(
                        "objects encoded with '" + objectCodec + "' are not supported");
            }
        }
        List<Codec> codecs = new ArrayList<>();
        if (writtenByNetcdf) {
            codecs.addAll(NcZarr.fillRounding(metadata.path("fill_value"), type.element()));
        }
        codecs.addAll(type.toLittleEndian());
        for (JsonNode step : steps) {
            codecs.addAll(ZarrCodecs.named(step.path("id").asText(), step, type));
        }
        String separator =
                metadata.hasNonNull("dimension_separator")
                        ? metadata.get("dimension_separator").asText()
                        : ".";
        return new ZarrChunks(
                storage,
                layout,
                keys("", separator),
                new ArrayDecoder(layout, codecs),
                FillValues.cells(metadata.path("fill_value"), type, rank));
    }
}
