package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.TruncatedFileException;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Lists a file's fields by stepping from one message's headers to the next. */
final class Inventory {

    private static final int MOST_FIELDS = 1 << 19;

    /**
     * The most bytes other than zeros that may stand between messages, such as a bulletin's heading
     * or a record's length.
     */
    private static final int MOST_FILLER_BYTES = 1 << 10;

    private static final int SHORTEST_MESSAGE = 48;
    private static final int FILLER_STEP = 64 << 10;

    private final InputFile file;
    private final HeaderReader reader;
    private final Map<Long, Message> readAhead;
    private final List<GribField> fields = new ArrayList<>();

    /** The fields of a file mostly share one grid, so they share one object for it. */
    private final Map<HorizontalGrid, HorizontalGrid> grids = new HashMap<>();

    private Inventory(InputFile file) throws IOException {
        this.file = file;
        this.reader = new HeaderReader(file);
        this.readAhead = IndexFile.readMessages(file);
    }

    /** The file's fields, in the order in which they are stored. */
    static List<GribField> read(InputFile file, long firstMessage) throws IOException {
        Inventory inventory = new Inventory(file);
        for (long offset = firstMessage; offset < file.length(); ) {
            offset = inventory.nextMessage(offset + inventory.add(offset));
        }
        return List.copyOf(inventory.fields);
    }

    static void requireFewEnough(InputFile file, int fields) throws IOException {
        if (fields > MOST_FIELDS) {
            throw new IOException(
                    file.path() + ": it holds more than the limit of " + MOST_FIELDS + " fields");
        }
    }

    /** Adds the fields of the message at the offset, and returns the message's length. */
    private long add(long offset) throws IOException {
        Message message = readAhead.get(offset);
        if (message == null) {
            message = Message.read(reader, offset);
        }
        for (GribField field : message.fields()) {
            HorizontalGrid grid = grids.computeIfAbsent(field.grid(), first -> first);
            fields.add(new GribField(field.product(), grid, field.scanning(), field.data()));
        }
        requireFewEnough(file, fields.size());
        reader.expectMessagesOf(message.length());
        return message.length();
    }

    /** Where the message after the one that ends here starts, or else the file's length. */
    private long nextMessage(long end) throws IOException {
        if (readAhead.containsKey(end)) {
            return end;
        }
        if (reader.read(end - Message.MARKER_BYTES, Message.MARKER_BYTES).unsigned(1, 4)
                != Message.END) {
            throw file.damaged("the message that ends at byte " + end + " lacks its '7777'");
        }
        int lastFourBytes = 0;
        long filler = 0;
        boolean endMarker = false;
        for (long position = end; position < file.length(); ) {
            // The first step stays inside the window that holds the end marker.
            long step = Math.min(FILLER_STEP, Math.max(Message.MARKER_BYTES, position - end));
            Section gap = reader.read(position, Math.min(step, file.length() - position));
            for (int octet = 1; octet <= gap.length(); octet++) {
                int next = gap.u8(octet);
                position++;
                filler += next == 0 ? 0 : 1;
                // In a bulletin's heading, the same four digits are part of a number.
                endMarker |= lastFourBytes == Message.END && !isHeading(next);
                lastFourBytes = (lastFourBytes << Byte.SIZE) | next;
                if (lastFourBytes == Message.START) {
                    if (endMarker || filler > MOST_FILLER_BYTES) {
                        throw lostMessage(end);
                    }
                    return position - Message.MARKER_BYTES;
                }
            }
        }
        if (filler < Message.MARKER_BYTES && isStartOfMarker(lastFourBytes)) {
            throw new TruncatedFileException(file.path(), "it ends at the start of a message");
        }
        if ((endMarker || lastFourBytes == Message.END) && isMessageWithDamagedStart(end)) {
            throw lostMessage(end);
        }
        return file.length();
    }

    /**
     * Tells a last message whose start is damaged from the remains of a longer file, which Fortran
     * programs leave when they overwrite one. Those remains start in the middle of packed data.
     */
    private boolean isMessageWithDamagedStart(long offset) throws IOException {
        long left = file.length() - offset;
        if (left < SHORTEST_MESSAGE) {
            return false;
        }
        Section start = reader.read(offset, SHORTEST_MESSAGE);
        boolean zeroed = start.unsigned(1, Message.MARKER_BYTES) == 0;
        boolean grib1 = start.unsigned(5, 3) == left || start.u16(9) == 0;
        boolean grib2 = start.unsigned(9, Long.BYTES) == left || start.unsigned(17, 3) == 0;
        return zeroed || grib1 || grib2;
    }

    private static boolean isHeading(int character) {
        return (character >= '0' && character <= '9') || "* \r\n".indexOf(character) >= 0;
    }

    /** Whether the last bytes are "G", "GR" or "GRI". */
    private static boolean isStartOfMarker(int lastFourBytes) {
        return IntStream.of(8, 16, 24)
                .anyMatch(unread -> lastFourBytes << unread == (Message.START & (-1 << unread)));
    }

    private IOException lostMessage(long after) {
        return file.damaged(
                "what follows the message that ends at byte " + after + " is no message");
    }
}
