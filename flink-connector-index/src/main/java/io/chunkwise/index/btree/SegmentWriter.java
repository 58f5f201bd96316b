package io.chunkwise.index.btree;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.core.sink.WriteBehind;
import io.chunkwise.index.dataset.LanceFile;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.row.ArrowBatches;
import io.chunkwise.index.row.NativeBuffer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;

import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/**
 * Writes sorted entries as a segment in Lance's own format. A background thread encodes and stores
 * the pages.
 */
@Internal
public final class SegmentWriter implements AutoCloseable {

    /** Lance's own default. */
    public static final int PAGE_ROWS = 4096;

    static final ArrowType ADDRESS = new ArrowType.Int(Long.SIZE, false);

    private static final ArrowType COUNT = new ArrowType.Int(Integer.SIZE, false);
    private static final String FORMAT = "2.1";
    private static final long LARGEST_BATCH_BYTES = 4 << 20;

    private final LanceLocation folder;
    private final int pageRows;
    private final long batchLimit;
    private final Schema pageSchema;
    private final Schema lookupSchema;
    private final LanceFile pages;
    private final WriteBehind writes;

    private final KeyColumn keys;
    private final NativeBuffer addresses = new NativeBuffer();
    private ByteBudget.@Nullable Lease lease;
    private int batchRows;
    private long batchBytes;

    private final KeyColumn firstKeys;
    private final KeyColumn lastKeys;
    private final NativeBuffer nullCounts = new NativeBuffer();
    private final NativeBuffer pageNumbers = new NativeBuffer();
    private final Key last = new Key();
    private int pageCount;
    private int rowsInPage;
    private int nullsInPage;

    public SegmentWriter(LanceLocation folder, KeyType type, int pageRows, ByteBudget budget)
            throws IOException {
        ArrowType values = type.arrowType();
        this.folder = folder;
        this.pageRows = pageRows;
        this.batchLimit = Math.min(LARGEST_BATCH_BYTES, SinkSizing.batchBytes(budget));
        this.pageSchema =
                new Schema(
                        List.of(
                                Field.nullable("values", values),
                                Field.notNullable("ids", ADDRESS)));
        this.lookupSchema =
                new Schema(
                        List.of(
                                Field.nullable("min", values),
                                Field.nullable("max", values),
                                Field.notNullable("null_count", COUNT),
                                Field.notNullable("page_idx", COUNT)));
        this.keys = new KeyColumn(type);
        this.firstKeys = new KeyColumn(type);
        this.lastKeys = new KeyColumn(type);
        this.pages = new LanceFile(folder.resolve(IndexSegment.PAGES_FILE), FORMAT);
        this.writes = new WriteBehind(folder.path(), budget);
    }

    public void add(Key key, long address) throws IOException, InterruptedException {
        if (lease == null) {
            lease = writes.acquire(batchLimit);
        }
        keys.add(key);
        addresses.putInteger(address, Long.BYTES);
        batchRows++;
        batchBytes += Math.max(Long.BYTES, key.length) + Long.BYTES;
        if (rowsInPage++ == 0) {
            firstKeys.add(key);
        }
        nullsInPage += key.isNull() ? 1 : 0;
        last.set(key);
        if (rowsInPage == pageRows) {
            endPage();
        }
        if (batchBytes >= batchLimit) {
            submit();
        }
    }

    /** Completes both files, and returns the number of entries. */
    public long finish() throws IOException, InterruptedException {
        long rows = (long) pageCount * pageRows + rowsInPage;
        if (rowsInPage > 0) {
            endPage();
        }
        submit();
        writes.flush();
        pages.close();
        List<ArrowFieldNode> nodes = new ArrayList<>();
        List<ArrowBuf> buffers = new ArrayList<>();
        firstKeys.finish(nodes, buffers);
        lastKeys.finish(nodes, buffers);
        finish(nullCounts, pageCount, nodes, buffers);
        finish(pageNumbers, pageCount, nodes, buffers);
        try (VectorSchemaRoot bounds =
                        ArrowBatches.assemble(lookupSchema, pageCount, nodes, buffers);
                LanceFile lookup =
                        new LanceFile(folder.resolve(IndexSegment.LOOKUP_FILE), FORMAT)) {
            lookup.write(bounds);
            lookup.addMetadata(
                    Map.of(
                            IndexSegment.PAGE_ROWS_KEY,
                            Integer.toString(pageRows),
                            IndexSegment.PARTITIONED_KEY,
                            "false"));
        }
        return rows;
    }

    @Override
    public void close() {
        writes.close();
        // After a failure, Lance refuses to close a file that has no rows.
        IOUtils.closeAllQuietly(
                pages, lease, keys, addresses, firstKeys, lastKeys, nullCounts, pageNumbers);
    }

    private void endPage() {
        lastKeys.add(last);
        nullCounts.putInteger(nullsInPage, Integer.BYTES);
        pageNumbers.putInteger(pageCount++, Integer.BYTES);
        rowsInPage = 0;
        nullsInPage = 0;
    }

    private void submit() {
        if (lease == null) {
            return;
        }
        List<ArrowFieldNode> nodes = new ArrayList<>();
        List<ArrowBuf> buffers = new ArrayList<>();
        keys.finish(nodes, buffers);
        finish(addresses, batchRows, nodes, buffers);
        VectorSchemaRoot batch = ArrowBatches.assemble(pageSchema, batchRows, nodes, buffers);
        writes.submit(
                lease,
                new WriteBehind.Write() {
                    @Override
                    public void run() throws IOException {
                        pages.write(batch);
                    }

                    @Override
                    public void release() {
                        batch.close();
                    }
                });
        lease = null;
        batchRows = 0;
        batchBytes = 0;
    }

    private static void finish(
            NativeBuffer numbers, int rows, List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
        ArrowBatches.startColumn(rows, new BitSet(), nodes, buffers);
        buffers.add(numbers.finish());
    }
}
