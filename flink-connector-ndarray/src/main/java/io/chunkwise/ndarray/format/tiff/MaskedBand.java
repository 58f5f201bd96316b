package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.ElementType.Kind;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.core.fs.Path;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.util.BitSet;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * A band whose hidden pixels hold a value that means "missing": NaN, or the integer that is
 * furthest from zero. Every integer of 8 or 16 bits may be data, so those are widened.
 */
final class MaskedBand implements ChunkGrid {

    private final Path file;
    private final Variable band;
    private final PixelMask mask;
    private final ElementType type;
    private final long missingInteger;

    private MaskedBand(Path file, Variable band, PixelMask mask) {
        this.file = file;
        this.band = band;
        this.mask = mask;
        ElementType stored = band.type();
        this.type =
                stored.kind() == Kind.FLOAT || stored.width() >= Integer.BYTES
                        ? stored
                        : new ElementType(Kind.INT, 2 * stored.width());
        int unusedBits = Long.SIZE - Byte.SIZE * type.width();
        this.missingInteger =
                type.kind() == Kind.INT ? Long.MIN_VALUE >> unusedBits : -1L >>> unusedBits;
    }

    /** As in GDAL, the mask takes the place of the band's nodata. */
    static Variable of(Path file, Variable band, PixelMask mask) {
        if (band.chunks().refusal().isPresent()) {
            return band;
        }
        MaskedBand chunks = new MaskedBand(file, band, mask);
        return new Variable(
                band.name(),
                band.dimensions(),
                chunks.type,
                band.attributes(),
                chunks.type.kind() == Kind.FLOAT ? List.of() : List.of(chunks.missingNumber()),
                mask.refusal().map(reason -> ChunkGrid.refused(2, reason)).orElse(chunks));
    }

    private BigInteger missingNumber() {
        return type.kind() == Kind.INT
                ? BigInteger.valueOf(missingInteger)
                : new BigInteger(Long.toUnsignedString(missingInteger));
    }

    @Override
    public int[] chunkShape() {
        return band.chunks().chunkShape();
    }

    @Override
    public int[] fileShape() {
        return band.chunks().fileShape();
    }

    @Override
    public long extraBytes(long chunks) {
        Box tile = pixelsOf(new long[2]);
        return band.chunks().extraBytes(chunks)
                + mask.peakBytes(tile)
                + tile.size() * band.type().width()
                + Limits.product(chunks, tile.size()) / Byte.SIZE;
    }

    @Override
    public boolean locatesByReading(long[] position) {
        return true;
    }

    @Override
    public StoredChunk locate(long[] position) throws IOException {
        Box box = pixelsOf(position);
        BitSet shown = mask.shownPixels(box);
        UnaryOperator<Cells> hide = cells -> hide(cells, box, shown);
        StoredChunk chunk = band.chunks().locate(position);
        if (chunk instanceof StoredChunk.Interleaved shared) {
            return new StoredChunk.Interleaved(
                    shared.part(), all -> hide.apply(shared.extract().apply(all)));
        }
        if (chunk instanceof StoredChunk.Part part) {
            return new StoredChunk.Part(part.range(), then(part.decoder(), hide));
        }
        if (chunk instanceof StoredChunk.InMemory held) {
            return new StoredChunk.InMemory(file, held.bytes(), then(held.decoder(), hide));
        }
        return new StoredChunk.Computed(file, () -> hide.apply(band.chunks().fill()));
    }

    private static ChunkDecoder then(ChunkDecoder decoder, UnaryOperator<Cells> step) {
        return stored -> step.apply(decoder.decode(stored));
    }

    private Box pixelsOf(long[] position) {
        return Box.whole(band.dimensions()).within(position, chunkShape());
    }

    /**
     * A copy of the cells with the missing value at each hidden pixel. It closes {@code stored}.
     */
    private Cells hide(Cells stored, Box box, BitSet shown) {
        int rows = (int) box.axis(0).size();
        int columns = (int) box.axis(1).size();
        Cells masked = Cells.allocate(type, chunkShape());
        try (stored) {
            for (int row = 0, pixel = 0; row < rows; row++) {
                int from = stored.offset() + row * stored.stride(0);
                int to = row * masked.stride(0);
                for (int column = 0; column < columns; column++, pixel++) {
                    if (shown.get(pixel)) {
                        type.putLong(masked.bytes(), to, shownBits(stored, from));
                    } else if (type.kind() == Kind.FLOAT) {
                        type.putDouble(masked.bytes(), to, Double.NaN);
                    } else {
                        type.putLong(masked.bytes(), to, missingInteger);
                    }
                    from += stored.stride(1);
                    to += type.width();
                }
            }
        }
        return masked;
    }

    private long shownBits(Cells stored, int at) {
        long bits = band.type().longAt(stored.bytes(), at);
        if (bits == missingInteger && type.kind() != Kind.FLOAT) {
            throw new UncheckedIOException(
                    new IOException(
                            file
                                    + ": '"
                                    + band.name()
                                    + "' has a mask and shows the value "
                                    + missingNumber()
                                    + ", which is not supported"));
        }
        return bits;
    }

    @Override
    public Cells fill() {
        throw new IllegalStateException("A tile that was never written is masked like any other.");
    }
}
