package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Variable;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Hides the pixels that GDAL hides. For each band, only the first of these that the image has
 * applies: a mask inside the file, a mask beside it, a nodata colour, nodata, and an alpha band.
 */
final class Masks {

    /** The bits of NEW_SUBFILE_TYPE. */
    private static final int OVERVIEW = 1;

    private static final int MASK = 4;

    /** Far more than an image has overviews and masks. It ends a chain that runs in a circle. */
    private static final int MOST_DIRECTORIES = 256;

    /** The bit of GDAL's mask flags by which the first band of a mask serves all bands. */
    private static final int PER_DATASET = 2;

    private static final int ASSOCIATED_ALPHA = 1;
    private static final int UNASSOCIATED_ALPHA = 2;

    private final TiffDirectory image;
    private final Storage storage;
    private final GdalMetadata metadata;
    private final List<Variable> bands;

    private Masks(TiffDirectory image, GdalMetadata metadata, List<Variable> bands) {
        this.image = image;
        this.storage = image.file().storage();
        this.metadata = metadata;
        this.bands = bands;
    }

    static List<Variable> apply(TiffDirectory image, GdalMetadata metadata, List<Variable> bands)
            throws IOException {
        return new Masks(image, metadata, bands).maskedBands();
    }

    private List<Variable> maskedBands() throws IOException {
        List<@Nullable PixelMask> stored = internalMasks();
        if (stored.isEmpty()) {
            stored = externalMasks();
        }
        PixelMask colour = nodataColour();
        PixelMask alpha = alpha();
        List<Variable> masked = new ArrayList<>();
        for (int band = 0; band < bands.size(); band++) {
            PixelMask mask = stored.isEmpty() ? null : stored.get(band);
            if (mask == null) {
                mask = colour;
            }
            if (mask == null && metadata.nodata(band).isEmpty() && band < bands.size() - 1) {
                mask = alpha;
            }
            masked.add(
                    mask == null
                            ? bands.get(band)
                            : MaskedBand.of(image.file().path(), bands.get(band), mask));
        }
        return masked;
    }

    /**
     * The mask inside the file for each band; empty if there is none. Its directory follows the
     * image's, among those of the overviews.
     */
    private List<@Nullable PixelMask> internalMasks() throws IOException {
        TiffDirectory directory = image.next();
        for (int seen = 0; directory != null && seen < MOST_DIRECTORIES; seen++) {
            long kind = directory.integer(TiffTag.NEW_SUBFILE_TYPE, 0) & (OVERVIEW | MASK);
            if (kind == 0) {
                // This is the next page.
                break;
            }
            if (kind == MASK) {
                List<PixelMask> layers = layersOf(directory);
                List<@Nullable PixelMask> masks = new ArrayList<>();
                for (int band = 0; band < bands.size(); band++) {
                    masks.add(layers.get(layers.size() == bands.size() ? band : 0));
                }
                return masks;
            }
            directory = directory.next();
        }
        return List.of();
    }

    /**
     * The mask in the {@code .msk} file for each band, or null for a band without one; empty if
     * there is no such file.
     */
    private List<@Nullable PixelMask> externalMasks() throws IOException {
        InputFile file = new SideFiles(image.file()).mask();
        if (file == null) {
            return List.of();
        }
        if (!GeoTiff.recognises(file)) {
            throw file.damaged("the mask is no TIFF");
        }
        TiffDirectory directory = new TiffDirectory(file);
        List<PixelMask> layers = layersOf(directory);
        Attributes items = new GdalMetadata(directory, null).ofImage();
        List<@Nullable PixelMask> masks = new ArrayList<>();
        for (int band = 0; band < bands.size(); band++) {
            String flags = items.text("INTERNAL_MASK_FLAGS_" + (band + 1));
            if (!flags.matches("\\d{1,9}")) {
                masks.add(null);
                continue;
            }
            int layer = (Integer.parseInt(flags) & PER_DATASET) != 0 ? 0 : band;
            if (layer >= layers.size()) {
                throw file.damaged("it has no mask for band " + (band + 1));
            }
            masks.add(layers.get(layer));
        }
        return masks;
    }

    private List<PixelMask> layersOf(TiffDirectory directory) throws IOException {
        List<Variable> layers = new Tiles(directory).bands();
        if (!layers.get(0).dimensions().equals(bands.get(0).dimensions())) {
            throw directory.file().damaged("the mask does not have the size of its image");
        }
        return layers.stream().map(layer -> PixelMask.ofZeros(storage, layer)).toList();
    }

    private @Nullable PixelMask nodataColour() throws IOException {
        List<Number> colour = metadata.nodataColour();
        if (colour.size() != bands.size()) {
            return null;
        }
        ElementType type = bands.get(0).type();
        return new PixelMask(
                IntStream.range(0, bands.size())
                        .mapToObj(
                                band ->
                                        PixelMask.Layer.of(
                                                storage,
                                                bands.get(band),
                                                type.round(colour.get(band).doubleValue())))
                        .toList());
    }

    /**
     * The alpha band as a mask, or null. GDAL accepts only the last of two or four bands, and only
     * if it is unsigned and of 8 or 16 bits.
     */
    private @Nullable PixelMask alpha() throws IOException {
        int last = bands.size() - 1;
        ElementType type = bands.get(last).type();
        if ((last != 1 && last != 3)
                || type.kind() != ElementType.Kind.UINT
                || type.width() > Short.BYTES) {
            return null;
        }
        long extras = image.count(TiffTag.EXTRA_SAMPLES);
        long meaning = extras == 0 ? 0 : image.integerAt(TiffTag.EXTRA_SAMPLES, extras - 1);
        boolean tagged = meaning == ASSOCIATED_ALPHA || meaning == UNASSOCIATED_ALPHA;
        return metadata.isAlpha(last).orElse(tagged)
                ? PixelMask.ofZeros(storage, bands.get(last))
                : null;
    }
}
