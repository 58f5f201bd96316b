package io.chunkwise.ndarray.format.grib;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.Ccsds;
import io.chunkwise.ndarray.codec.Jpeg2000;
import io.chunkwise.ndarray.model.ElementType;

import java.io.IOException;
import java.util.Optional;

/**
 * Sections 5 to 7 of a GRIB 2 field. If the field shares an earlier field's bitmap, the byte range
 * starts at that bitmap. The components that end in {@code At} are distances from {@code offset}.
 *
 * @param template the number of the data representation template
 * @param bitmapAt {@link #NO_BITMAP}, {@link #PREDEFINED_BITMAP} or the place of section 6
 */
record Grib2Data(
        long offset,
        long length,
        int template,
        boolean isDoublePrecision,
        long templateAt,
        long bitmapAt,
        long dataAt)
        implements PackedData {

    static final long NO_BITMAP = -1;
    static final long PREDEFINED_BITMAP = -2;

    static final int IEEE = 4;
    static final int IEEE_64_BITS = 2;

    private static final int SIMPLE = 0;
    private static final int COMPLEX = 2;
    private static final int DIFFERENCED = 3;
    private static final int JPEG_2000 = 40;
    private static final int PNG = 41;
    private static final int CCSDS = 42;

    /** The template numbers that NCEP used before the WMO adopted JPEG 2000 and PNG. */
    private static final int EARLY_JPEG_2000 = 40000;

    private static final int EARLY_PNG = 40010;

    @Override
    public Optional<String> unsupported() {
        if (bitmapAt == PREDEFINED_BITMAP) {
            return Optional.of("a bitmap that its centre defines elsewhere");
        }
        return switch (template) {
            case SIMPLE, COMPLEX, DIFFERENCED, IEEE, PNG, EARLY_PNG, CCSDS -> Optional.empty();
            case JPEG_2000, EARLY_JPEG_2000 ->
                    Jpeg2000.isAvailable()
                            ? Optional.empty()
                            : Optional.of(
                                    "JPEG 2000 packing without the jar "
                                            + Jpeg2000.LIBRARY
                                            + " beside the connector's");
            case 50, 51, 53 -> Optional.of("spectral packing");
            case 61 -> Optional.of("logarithmic packing");
            case 200 -> Optional.of("run-length packing");
            case 50001, 50002 -> Optional.of("second-order packing");
            default -> Optional.of("the packing of template 5." + template);
        };
    }

    @Override
    public Bytes decode(Section stored, int points, ElementType type) throws IOException {
        Section packing = section(stored, templateAt, 5);
        Bytes bitmap = bitmapAt == NO_BITMAP ? null : section(stored, bitmapAt, 6).from(7);
        Bytes data = section(stored, dataAt, 7).from(6);
        FieldValues values = new FieldValues(type, points, bitmap);
        if (packing.unsigned(6, 4) != values.count() && values.count() > 0) {
            throw new IOException(
                    "it packs "
                            + packing.unsigned(6, 4)
                            + " values for "
                            + values.count()
                            + " points");
        }
        if (values.count() > 0) {
            unpack(packing, data, values);
        }
        return values.finish();
    }

    private void unpack(Section packing, Bytes data, FieldValues values) throws IOException {
        if (template == IEEE) {
            if (packing.u8(12) > IEEE_64_BITS) {
                throw new IOException("floats of more than 64 bits are not supported");
            }
            SimplePacking.ieee(data, isDoublePrecision, values);
            return;
        }
        int bits = packing.u8(20);
        boolean grouped = template == COMPLEX || template == DIFFERENCED;
        FieldValues.Scale scale =
                FieldValues.Scale.of(
                        packing.ieeeFloat(12),
                        packing.signed(16, 2),
                        packing.signed(18, 2),
                        bits == Integer.SIZE && template != DIFFERENCED);
        values.scaleBy(scale);
        if (grouped ? ComplexPacking.isConstant(packing, data) : bits == 0) {
            SimplePacking.constant(scale.reference(), values);
            return;
        }
        switch (template) {
            case SIMPLE -> SimplePacking.integers(data, bits, scale, values);
            case COMPLEX, DIFFERENCED ->
                    ComplexPacking.decode(packing, template == DIFFERENCED, data, values);
            case JPEG_2000, EARLY_JPEG_2000 -> Jpeg2000.decode(data, values.count(), values);
            case PNG, EARLY_PNG -> PngPacking.decode(data, values.count(), values);
            case CCSDS ->
                    new Ccsds(bits, packing.u8(23), packing.u16(24), packing.u8(22))
                            .decode(data, values.count(), values);
            default -> throw new IllegalStateException("Template 5." + template + " was refused.");
        }
    }

    private static Section section(Section stored, long at, int number) throws IOException {
        int octet = (int) at + 1;
        if (stored.u8(octet + 4) != number) {
            throw new IOException("section " + number + " is no longer where it was");
        }
        return new Section(stored.slice(octet, stored.unsigned(octet, 4)));
    }
}
