package io.chunkwise.bucket.parquet;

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
import java.util.Arrays;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;

/** Decodes the levels and values of one primitive column in one row group. */
final class LeafReader {

    /** A decoded object and its header, beyond the bytes that it has in the file. */
    private static final int OBJECT_BYTES = 32;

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
    private ValueDecoder.@Nullable Values values;
    private @Nullable ColumnValues dictionary;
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

    /** Reads the next entries to the start of the output and of the levels; says if any is NULL. */
    boolean read(ColumnValues out, int count) throws IOException {
        boolean hasNull = false;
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
            if (present == step) {
                Arrays.fill(out.nulls, done, done + step, false);
            } else {
                spread(out, done, present, step);
                hasNull = true;
            }
            leftInPage -= step;
            done += step;
        }
        entriesLeft -= count;
        return hasNull;
    }

    /** Returns how many of the entries have a value. */
    private int readDefinitions(int from, int count) {
        if (definitionLevels == null) {
            return count;
        }
        definitionLevels.read(definitions, from, count);
        int defined = column.getMaxDefinitionLevel();
        int absent = 0;
        for (int at = from; at < from + count; at++) {
            absent += (definitions[at] - defined) >>> 31;
        }
        return count - absent;
    }

    /** Moves values that lie side by side to the places of their entries. */
    private void spread(ColumnValues out, int from, int present, int count) {
        int source = from + present;
        for (int at = from + count - 1; at >= from; at--) {
            out.nulls[at] = definitions[at] < column.getMaxDefinitionLevel();
            if (out.nulls[at]) {
                continue;
            }
            if (out.isPrimitive()) {
                out.longs[at] = out.longs[--source];
            } else {
                out.objects[at] = out.objects[--source];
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
        dictionary = new ColumnValues(decoder.type(), size);
        dictionaryBytes =
                dictionary.isPrimitive()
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
            ColumnValues words = requireNonNull(dictionary, "a dictionary is missing");
            int width = page.get();
            PackedInts codes = new PackedInts(pages.bytes(), page.position(), page.limit(), width);
            values = (out, from, present) -> lookUp(codes, words, out, from, present);
        } else {
            values = decoder.open(column, encoding, page, count);
        }
    }

    private void lookUp(
            PackedInts codes, ColumnValues words, ColumnValues out, int from, int count) {
        codes.read(ids, 0, count);
        if (out.isPrimitive()) {
            for (int i = 0; i < count; i++) {
                out.longs[from + i] = words.longs[ids[i]];
            }
        } else {
            for (int i = 0; i < count; i++) {
                out.objects[from + i] = words.objects[ids[i]];
            }
        }
    }
}
