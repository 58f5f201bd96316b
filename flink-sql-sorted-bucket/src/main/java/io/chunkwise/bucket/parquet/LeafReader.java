package io.chunkwise.bucket.parquet;

import io.chunkwise.expression.vector.Vector;

import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Decodes the levels and values of one primitive column in one row group. An entry here is one pair
 * of repetition and definition levels, which has a value only if it is fully defined.
 */
final class LeafReader {

    /** The memory that a decoded object takes beyond its bytes in the file. */
    private static final int OBJECT_BYTES = 52;

    final int[] definitions;
    final int[] repetitions;

    private final ChunkPages pages;
    private final ColumnDescriptor column;
    private final ValueDecoder decoder;
    private final int[] ids;

    private long entriesLeft;
    private int leftInPage;
    private @Nullable PackedInts definitionLevels;
    private @Nullable PackedInts repetitionLevels;
    private ValueDecoder.@Nullable PageValues values;
    private @Nullable Vector dictionary;
    private long dictionaryBytes;

    LeafReader(
            ChunkPages pages,
            long entries,
            ColumnDescriptor column,
            ValueDecoder decoder,
            int capacity) {
        this.pages = pages;
        this.entriesLeft = entries;
        this.column = column;
        this.decoder = decoder;
        this.definitions = new int[capacity];
        this.repetitions = new int[column.getMaxRepetitionLevel() > 0 ? capacity : 0];
        this.ids = new int[capacity];
    }

    long entriesLeft() {
        return entriesLeft;
    }

    long heldBytes() {
        return pages.heldBytes() + dictionaryBytes;
    }

    /**
     * Fills the vector with the next entries, and writes their levels to the start of {@link
     * #definitions} and {@link #repetitions}.
     */
    void read(Vector out) throws IOException {
        int count = out.size;
        for (int done = 0; done < count; ) {
            while (leftInPage == 0) {
                nextPage();
            }
            int step = Math.min(leftInPage, count - done);
            if (repetitionLevels != null) {
                repetitionLevels.read(repetitions, done, step);
            }
            int present = readDefinitions(done, step);
            if (present > 0) {
                requireNonNull(values, "a page has no values").read(out, done, present);
            }
            if (present < step) {
                spread(out, done, present, step);
            }
            leftInPage -= step;
            done += step;
        }
        entriesLeft -= count;
    }

    /** Returns how many of the entries have a value. */
    private int readDefinitions(int from, int count) {
        if (definitionLevels == null) {
            return count;
        }
        int defined = column.getMaxDefinitionLevel();
        boolean allDefined = definitionLevels.repeats(defined, count);
        definitionLevels.read(definitions, from, count);
        if (allDefined) {
            return count;
        }
        int absent = 0;
        for (int at = from; at < from + count; at++) {
            absent += (definitions[at] - defined) >>> 31;
        }
        return count - absent;
    }

    /** Moves values that lie side by side to the places of their entries. */
    private void spread(Vector out, int from, int present, int count) {
        byte[] flags = out.writableFlags();
        int defined = column.getMaxDefinitionLevel();
        int source = from + present;
        for (int at = from + count - 1; at >= from; at--) {
            if (definitions[at] < defined) {
                flags[at] = Vector.NULL;
                continue;
            }
            source--;
            switch (out.kind) {
                case LONGS -> out.longs[at] = out.longs[source];
                case DOUBLES -> out.doubles[at] = out.doubles[source];
                case OBJECTS -> out.objects[at] = out.objects[source];
            }
        }
    }

    private void nextPage() throws IOException {
        PageHeader header = pages.next();
        ByteBuffer page =
                ByteBuffer.wrap(pages.bytes(), 0, header.getUncompressed_page_size())
                        .order(ByteOrder.LITTLE_ENDIAN);
        switch (header.getType()) {
            case DICTIONARY_PAGE ->
                    readDictionary(page, header.getDictionary_page_header().getNum_values());
            case DATA_PAGE -> {
                DataPageHeader v1 = header.getData_page_header();
                repetitionLevels =
                        levelsV1(
                                page,
                                column.getMaxRepetitionLevel(),
                                v1.getRepetition_level_encoding().name());
                definitionLevels =
                        levelsV1(
                                page,
                                column.getMaxDefinitionLevel(),
                                v1.getDefinition_level_encoding().name());
                startValues(page, v1.getNum_values(), Encoding.valueOf(v1.getEncoding().name()));
            }
            case DATA_PAGE_V2 -> {
                DataPageHeaderV2 v2 = header.getData_page_header_v2();
                repetitionLevels =
                        levels(
                                page,
                                column.getMaxRepetitionLevel(),
                                v2.getRepetition_levels_byte_length());
                definitionLevels =
                        levels(
                                page,
                                column.getMaxDefinitionLevel(),
                                v2.getDefinition_levels_byte_length());
                startValues(page, v2.getNum_values(), Encoding.valueOf(v2.getEncoding().name()));
            }
            case INDEX_PAGE -> {}
        }
    }

    private @Nullable PackedInts levelsV1(ByteBuffer page, int max, String encoding) {
        if (max == 0) {
            return null;
        }
        checkArgument(encoding.equals("RLE"), "levels in %s encoding are not supported", encoding);
        return levels(page, max, page.getInt());
    }

    private @Nullable PackedInts levels(ByteBuffer page, int max, int length) {
        int start = page.position();
        page.position(start + length);
        return max == 0
                ? null
                : new PackedInts(
                        pages.bytes(), start, start + length, BytesUtils.getWidthFromMaxInt(max));
    }

    private void readDictionary(ByteBuffer page, int size) throws IOException {
        checkArgument(size >= 0 && size <= 8L * page.remaining(), "a dictionary is corrupt");
        dictionary = new Vector(decoder.type()).reset(size);
        dictionaryBytes =
                dictionary.kind != Vector.Kind.OBJECTS
                        ? 9L * size
                        : page.remaining() + (long) OBJECT_BYTES * size;
        decoder.open(column, Encoding.PLAIN, page, size).read(dictionary, 0, size);
        pages.shrink();
    }

    private void startValues(ByteBuffer page, int count, Encoding encoding) throws IOException {
        checkArgument(count >= 0, "a page is corrupt: it has %s values", count);
        leftInPage = count;
        if (!page.hasRemaining()) {
            values = null;
        } else if (encoding.usesDictionary()) {
            Vector words = requireNonNull(dictionary, "a dictionary is missing");
            int width = page.get();
            PackedInts codes = new PackedInts(pages.bytes(), page.position(), page.limit(), width);
            values = (out, from, present) -> lookUp(codes, words, out, from, present);
        } else {
            values = decoder.open(column, encoding, page, count);
        }
    }

    private void lookUp(PackedInts codes, Vector words, Vector out, int from, int count) {
        int[] entries = ids;
        codes.read(entries, 0, count);
        switch (out.kind) {
            case LONGS -> {
                long[] source = words.longs;
                long[] target = out.longs;
                for (int i = 0; i < count; i++) {
                    target[from + i] = source[entries[i]];
                }
            }
            case DOUBLES -> {
                for (int i = 0; i < count; i++) {
                    out.doubles[from + i] = words.doubles[entries[i]];
                }
            }
            case OBJECTS -> {
                for (int i = 0; i < count; i++) {
                    out.objects[from + i] = words.objects[entries[i]];
                }
            }
        }
    }
}
