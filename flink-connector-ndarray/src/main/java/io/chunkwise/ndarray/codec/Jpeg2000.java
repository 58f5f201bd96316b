package io.chunkwise.ndarray.codec;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import jj2000.j2k.codestream.HeaderInfo;
import jj2000.j2k.codestream.reader.BitstreamReaderAgent;
import jj2000.j2k.codestream.reader.HeaderDecoder;
import jj2000.j2k.decoder.Decoder;
import jj2000.j2k.decoder.DecoderSpecs;
import jj2000.j2k.image.BlkImgDataSrc;
import jj2000.j2k.image.Coord;
import jj2000.j2k.image.DataBlkInt;
import jj2000.j2k.image.ImgDataConverter;
import jj2000.j2k.io.RandomAccessIO;
import jj2000.j2k.util.FacilityManager;
import jj2000.j2k.util.ISRandomAccessIO;
import jj2000.j2k.util.MsgLogger;
import jj2000.j2k.util.ParameterList;
import jj2000.j2k.wavelet.synthesis.InverseWT;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * A JPEG 2000 codestream of one component, through JJ2000. That library's licence restricts its
 * field of use, so the SQL jar leaves it out. Ask {@link #isAvailable} first.
 */
@Internal
public final class Jpeg2000 {

    /** The Maven coordinates of the jar that users add. */
    public static final String LIBRARY = "edu.ucar:jj2000:5.2";

    private static final boolean AVAILABLE =
            Jpeg2000.class.getResource("/jj2000/j2k/decoder/Decoder.class") != null;

    /** The markers for the start of a codestream and for its size segment, which comes first. */
    private static final int START = 0xff4fff51;

    private static final int WIDTH_AT = 8;
    private static final int HEIGHT_AT = 12;
    private static final int LEFT_AT = 16;
    private static final int TOP_AT = 20;
    private static final int TILE_WIDTH_AT = 24;
    private static final int TILE_HEIGHT_AT = 28;
    private static final int COMPONENTS_AT = 40;
    private static final int MOST_TILES = 65535;

    private Jpeg2000() {}

    public static boolean isAvailable() {
        return AVAILABLE;
    }

    /** Hands over the image row by row. It must have exactly this many pixels. */
    public static void decode(Bytes encoded, int count, SampleSink sink) throws IOException {
        requireSize(encoded.buffer().order(ByteOrder.BIG_ENDIAN), count);
        try {
            Library.decode(encoded, sink);
        } catch (VirtualMachineError | LinkageError e) {
            throw e;
        } catch (RuntimeException | Error e) {
            // JJ2000 reports some damage with a plain Error.
            throw new IOException("the JPEG 2000 data is damaged (" + e + ")", e);
        }
    }

    /** Checks the image's size first, since the library allocates whatever the header claims. */
    private static void requireSize(ByteBuffer header, int count) throws IOException {
        if (header.limit() < COMPONENTS_AT + Short.BYTES || header.getInt(0) != START) {
            throw new IOException("it holds no JPEG 2000 codestream");
        }
        long width = (long) header.getInt(WIDTH_AT) - header.getInt(LEFT_AT);
        long height = (long) header.getInt(HEIGHT_AT) - header.getInt(TOP_AT);
        long tiles =
                (1 + (width - 1) / Math.max(1, header.getInt(TILE_WIDTH_AT)))
                        * (1 + (height - 1) / Math.max(1, header.getInt(TILE_HEIGHT_AT)));
        if (width < 1
                || width * height != count
                || tiles > MOST_TILES
                || header.getShort(COMPONENTS_AT) != 1) {
            throw new IOException("its JPEG 2000 image does not have " + count + " grey pixels");
        }
    }

    /** A class of its own, so that the outer one loads without the library. */
    private static final class Library {

        static {
            FacilityManager.registerMsgLogger(null, new LibraryLog());
        }

        static void decode(Bytes encoded, SampleSink sink) throws IOException {
            ParameterList options = defaultOptions();
            int length = encoded.length();
            RandomAccessIO in = new ISRandomAccessIO(encoded.stream(), length + 1, 1, length + 1);
            HeaderInfo info = new HeaderInfo();
            HeaderDecoder header = new HeaderDecoder(in, options, info);
            DecoderSpecs specs = header.getDecoderSpecs();
            int depth = header.getOriginalBitDepth(0);
            BitstreamReaderAgent blocks =
                    BitstreamReaderAgent.createInstance(in, header, options, specs, false, info);
            InverseWT wavelets =
                    InverseWT.createInstance(
                            header.createDequantizer(
                                    header.createROIDeScaler(
                                            header.createEntropyDecoder(blocks, options),
                                            options,
                                            specs),
                                    new int[] {depth},
                                    specs),
                            specs);
            wavelets.setImgResLevel(blocks.getImgRes());
            // The encoder centres unsigned samples on zero.
            int centre = header.isOriginalSigned(0) ? 0 : 1 << (depth - 1);
            readRows(new ImgDataConverter(wavelets, 0), centre, sink);
        }

        private static void readRows(BlkImgDataSrc image, int centre, SampleSink sink) {
            Coord tiles = image.getNumTiles(null);
            int[] row = new int[image.getImgWidth()];
            int greatest = centre == 0 ? Integer.MAX_VALUE : 2 * centre - 1;
            for (int tileRow = 0; tileRow < tiles.y; tileRow++) {
                List<DataBlkInt> band = new ArrayList<>();
                for (int tileColumn = 0; tileColumn < tiles.x; tileColumn++) {
                    image.setTile(tileColumn, tileRow);
                    int tile = image.getTileIdx();
                    DataBlkInt whole =
                            new DataBlkInt(
                                    0,
                                    0,
                                    image.getTileCompWidth(tile, 0),
                                    image.getTileCompHeight(tile, 0));
                    // The library's own buffer is valid only until the next tile.
                    band.add(
                            (DataBlkInt)
                                    (tiles.x == 1
                                            ? image.getInternCompData(whole, 0)
                                            : image.getCompData(whole, 0)));
                }
                for (int y = 0; y < band.get(0).h; y++) {
                    int x = 0;
                    for (DataBlkInt tile : band) {
                        for (int i = 0, at = tile.offset + y * tile.scanw; i < tile.w; i++) {
                            // Lossy compression can overshoot the range.
                            row[x++] = Math.max(0, Math.min(greatest, tile.data[at + i] + centre));
                        }
                    }
                    sink.accept(row, x);
                }
            }
        }

        /** Each row of the library's list is a name, a synopsis, a description and a default. */
        private static ParameterList defaultOptions() {
            ParameterList defaults = new ParameterList();
            for (String[] option : Decoder.getAllParameters()) {
                if (option[3] != null) {
                    defaults.setProperty(option[0], option[3]);
                }
            }
            return new ParameterList(defaults);
        }
    }

    /** The library would print to standard output, where the launcher writes its results. */
    private static final class LibraryLog implements MsgLogger {

        private static final Logger LOGGER = LoggerFactory.getLogger(Jpeg2000.class);

        @Override
        public void printmsg(int severity, String message) {
            if (severity >= WARNING) {
                LOGGER.warn("JJ2000: {}", message);
            }
        }

        @Override
        public void println(String text, int firstIndent, int indent) {}

        @Override
        public void flush() {}
    }
}
