package io.chunkwise.index.btree;

import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.index.dataset.ArrowMemory;
import io.chunkwise.index.dataset.Batch;
import io.chunkwise.index.dataset.LanceFile;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.RowAddresses;
import io.chunkwise.index.dataset.WidthProbe;
import io.chunkwise.index.dataset.Window;
import io.chunkwise.index.dataset.WindowSizer;

import org.apache.flink.util.IOUtils;

import org.apache.arrow.vector.UInt4Vector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.file.LanceFileReader;
import org.lance.util.Range;

import java.io.IOException;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A segment's two files, read through Lance. */
final class LanceSegmentFile implements SegmentFile {

    private static final int LOOKUP_BATCH_ROWS = 1 << 12;
    private static final int ADDRESS_WINDOW_ROWS = 1 << 18;

    private final LanceLocation folder;
    private final KeyType keyType;
    private final Runnable onRead;
    private final LanceFileReader pages;
    private final int rows;
    private final int pageRows;
    private final WindowSizer sizer;

    /** The last and the first key of each page, loaded at the first query. */
    private final List<Key> lastKeys = new ArrayList<>();

    private final List<Key> firstKeys = new ArrayList<>();

    private LanceSegmentFile(
            LanceLocation folder,
            KeyType keyType,
            Runnable onRead,
            LanceFileReader pages,
            int rows,
            int pageRows) {
        this.folder = folder;
        this.keyType = keyType;
        this.onRead = onRead;
        this.pages = pages;
        this.rows = rows;
        this.pageRows = pageRows;
        this.sizer =
                new WindowSizer(
                        List.of(Field.nullable("values", keyType.arrowType())), Long.MAX_VALUE);
    }

    static SegmentFile open(LanceLocation dataset, UUID segment, KeyType keyType, Runnable onRead)
            throws IOException {
        LanceLocation folder = IndexSegment.folder(dataset, segment);
        Map.Entry<Map<String, String>, Long> lookup =
                LanceFile.read(
                        folder.resolve(IndexSegment.LOOKUP_FILE),
                        file -> Map.entry(file.schema().getCustomMetadata(), file.numRows()));
        if (Boolean.parseBoolean(lookup.getKey().get(IndexSegment.PARTITIONED_KEY))) {
            throw new BTree.UnsupportedException(dataset, "a range-partitioned btree");
        }
        LanceFileReader pages = LanceFile.open(folder.resolve(IndexSegment.PAGES_FILE));
        try {
            long rows = pages.numRows();
            if (rows > Integer.MAX_VALUE) {
                throw new BTree.UnsupportedException(
                        dataset, "a btree segment of more than 2^31 - 1 rows");
            }
            List<ArrowType> types =
                    pages.schema().getFields().stream().map(Field::getType).toList();
            if (!types.equals(List.of(keyType.arrowType(), SegmentWriter.ADDRESS))) {
                throw new IOException(
                        "The index segment "
                                + folder
                                + " is corrupt: its columns are "
                                + types
                                + ".");
            }
            int pageRows =
                    pageRows(
                            folder,
                            lookup.getKey()
                                    .getOrDefault(
                                            IndexSegment.PAGE_ROWS_KEY,
                                            "" + SegmentWriter.PAGE_ROWS),
                            rows,
                            lookup.getValue());
            return new LanceSegmentFile(folder, keyType, onRead, pages, (int) rows, pageRows);
        } catch (IOException e) {
            IOUtils.closeQuietly(pages);
            throw e;
        }
    }

    private static int pageRows(LanceLocation folder, String declared, long rows, long pages)
            throws IOException {
        long pageRows = declared.matches("\\d{1,18}") ? Long.parseLong(declared) : 0;
        if (pageRows == 0 || (rows + pageRows - 1) / pageRows != pages) {
            throw new IOException(
                    String.format(
                            Locale.ROOT,
                            "The index segment %s is corrupt: it has %d rows in %d pages, but its batch_size is %s.",
                            folder,
                            rows,
                            pages,
                            declared));
        }
        return (int) Math.min(pageRows, Math.max(1, rows));
    }

    @Override
    public IntStream pagesOf(Key key) throws IOException {
        if (lastKeys.isEmpty() && rows > 0) {
            loadBounds();
        }
        // The comparator never reports a match, so the search ends at the first page whose last key
        // is not below the wanted key.
        int first =
                -1
                        - Collections.binarySearch(
                                lastKeys,
                                key,
                                (last, wanted) -> Key.compare(last, wanted) < 0 ? -1 : 1);
        return IntStream.range(first, firstKeys.size())
                .takeWhile(page -> Key.compare(firstKeys.get(page), key) <= 0);
    }

    @Override
    public long pageBytes() {
        return sizer.rowBytes() * pageRows;
    }

    @Override
    public List<Batch> read(List<Integer> wanted) throws IOException {
        return read(
                wanted.stream().map(page -> range((long) page * pageRows, pageRows)).toList(),
                pageRows);
    }

    @Override
    public Piece.Sequence<Window> scanAll(long windowBytes) {
        AtomicInteger next = new AtomicInteger();
        return () -> {
            if (next.get() == rows) {
                return null;
            }
            int start = next.get();
            WidthProbe.WindowSize fit =
                    new WidthProbe.WindowSize(
                            (int)
                                    Math.min(
                                            rows - start,
                                            Math.max(1, windowBytes / pageBytes()) * pageRows),
                            sizer.rowBytes());
            if (keyType.isString() && fit.rows() > pageRows) {
                fit =
                        WidthProbe.fit(
                                fit,
                                windowBytes,
                                samples ->
                                        read(
                                                IntStream.of(samples)
                                                        .mapToObj(row -> range(start + row, 1))
                                                        .toList(),
                                                samples.length));
            }
            long rowBytes = fit.rowBytes();
            Range window =
                    range(start, Math.max(1, (fit.rows() + pageRows / 2L) / pageRows) * pageRows);
            int count = window.getEnd() - window.getStart();
            next.set(window.getEnd());
            return new Piece<>() {
                /** A read holds both the stored bytes and the decoded bytes. */
                @Override
                public long peakBytes() {
                    return 2 * rowBytes * count;
                }

                @Override
                public Window load() throws IOException {
                    return new Window(
                            read(List.of(window), count),
                            row -> window.getStart() + row,
                            window.getEnd());
                }
            };
        };
    }

    @Override
    public long entries() {
        return rows;
    }

    @Override
    public Set<Integer> readFragments() throws IOException {
        BitSet fragments = new BitSet();
        List<String> addressColumn = List.of(pages.schema().getFields().get(1).getName());
        for (long start = 0; start < rows; start += ADDRESS_WINDOW_ROWS) {
            List<Range> window = List.of(range(start, ADDRESS_WINDOW_ROWS));
            for (Batch batch : read(addressColumn, window, ADDRESS_WINDOW_ROWS)) {
                try (batch) {
                    LongBuffer addresses =
                            ArrowMemory.view(batch.columns().get(0).getDataBuffer()).asLongBuffer();
                    for (int row = 0; row < batch.rows(); row++) {
                        fragments.set(RowAddresses.fragment(addresses.get(row)));
                    }
                }
            }
        }
        return fragments.stream().boxed().collect(Collectors.toSet());
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(pages);
    }

    private Range range(long start, long count) {
        return new Range((int) start, (int) Math.min(rows, start + count));
    }

    private List<Batch> read(List<Range> ranges, int batchRows) throws IOException {
        List<Batch> batches = read(null, ranges, batchRows);
        batches.forEach(batch -> sizer.observe(batch.rows(), batch.bytes()));
        return batches;
    }

    /**
     * @param columns null for both the keys and the addresses
     */
    private List<Batch> read(@Nullable List<String> columns, List<Range> ranges, int batchRows)
            throws IOException {
        onRead.run();
        return folder.call(
                "read",
                () -> {
                    try (ArrowReader reader = pages.readAll(columns, ranges, batchRows)) {
                        return Batch.drain(reader);
                    }
                });
    }

    private void loadBounds() throws IOException {
        LanceFile.read(
                folder.resolve(IndexSegment.LOOKUP_FILE),
                file -> {
                    try (ArrowReader reader = file.readAll(null, null, LOOKUP_BATCH_ROWS)) {
                        while (reader.loadNextBatch()) {
                            addBounds(reader.getVectorSchemaRoot());
                        }
                    } catch (IOException | RuntimeException e) {
                        firstKeys.clear();
                        lastKeys.clear();
                        throw e;
                    }
                    return lastKeys;
                });
    }

    private void addBounds(VectorSchemaRoot bounds) throws IOException {
        KeyReader first = new KeyReader(keyType, bounds.getVector("min"));
        KeyReader last = new KeyReader(keyType, bounds.getVector("max"));
        for (int i = 0; i < bounds.getRowCount(); i++) {
            if (((UInt4Vector) bounds.getVector("page_idx")).get(i) != firstKeys.size()) {
                throw new IOException("its pages are out of order");
            }
            firstKeys.add(first.read(i).copy());
            lastKeys.add(last.read(i).copy());
        }
    }
}
