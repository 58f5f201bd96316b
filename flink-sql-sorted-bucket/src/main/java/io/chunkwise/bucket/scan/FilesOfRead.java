package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.batch.BatchRows;
import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.batch.MergedBatches;
import io.chunkwise.bucket.batch.RowBatches;
import io.chunkwise.bucket.rows.KeyedRows;
import io.chunkwise.bucket.rows.MergedRows;
import io.chunkwise.bucket.rows.RowFile;
import io.chunkwise.bucket.rows.SortedRows;
import io.chunkwise.bucket.rows.Workspace;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.Cursor;
import io.chunkwise.core.merge.KWayMerge;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/**
 * The files of one {@link TableRead} in one split. They are read one after another if no order is
 * wanted, merged if each is already in that order, and otherwise sorted.
 */
final class FilesOfRead {

    /** Bounds the file handles of one table in one reader. */
    private static final int MAX_FAN_IN = 64;

    private final TableRead read;
    private final Workspace workspace;
    private final List<FilePartReader> parts;

    /** The most memory that one of the files needs, if they are to be merged. */
    private long largestFootprint = 1;

    FilesOfRead(TableRead read, List<FilePart> files, Workspace workspace, LongAdder bytesRead)
            throws IOException {
        this.read = read;
        this.workspace = workspace;
        this.parts =
                files.stream()
                        .map(part -> workspace.own(new FilePartReader(read, part, bytesRead)))
                        .toList();
        if (isMerged()) {
            for (FilePartReader part : parts) {
                largestFootprint = Math.max(largestFootprint, part.footprint());
                if (parts.size() > MAX_FAN_IN) {
                    part.close();
                }
            }
        }
    }

    /**
     * The memory with which a merge can open all its files at once, up to {@link #MAX_FAN_IN}. A
     * read that does not merge asks for its usual share.
     */
    long wantedBytes() {
        return isMerged()
                ? largestFootprint * Math.max(1, Math.min(MAX_FAN_IN, parts.size()))
                : workspace.bytesOf(read.budgetShares());
    }

    KeyedBatches open(ByteBudget budget) throws IOException {
        if (read.order().isEmpty()) {
            return new SerialBatches(read.type(), parts, budget, budget.size());
        }
        return isMerged() ? merge(budget) : sort(budget);
    }

    private boolean isMerged() {
        return !read.order().isEmpty() && read.table().isSortedBy(read.order());
    }

    private KeyedBatches sort(ByteBudget budget) throws IOException {
        SortedRows sorted = workspace.own(new SortedRows(read.type(), budget, workspace.spills()));
        KeyedRows rows =
                new BatchRows(new SerialBatches(read.type(), parts, budget, budget.size() / 4));
        byte[] nothing = {};
        while (rows.advance()) {
            sorted.add(rows, nothing, 0);
        }
        sorted.finish();
        return new RowBatches(read.type(), sorted);
    }

    private KeyedBatches merge(ByteBudget budget) throws IOException {
        int fanIn = (int) Math.max(2, Math.min(MAX_FAN_IN, budget.size() / largestFootprint));
        long allowance = budget.size() / Math.max(1, Math.min(fanIn, parts.size()));
        if (parts.size() <= fanIn) {
            List<KeyedBatches> files = new ArrayList<>();
            for (FilePartReader part : parts) {
                files.add(part.open(budget, allowance));
            }
            return MergedBatches.of(read.type(), files);
        }
        // The files cannot all be open at once, so some are first merged into scratch files.
        KWayMerge<KeyedRows> passes =
                workspace.own(
                        new KWayMerge<>(
                                KeyedRows::compareKeys,
                                fanIn,
                                workspace.spills(),
                                new RowFile(read.type())));
        List<Cursor.Opener<KeyedRows>> openers =
                parts.stream()
                        .<Cursor.Opener<KeyedRows>>map(
                                part -> () -> new BatchRows(part.open(budget, allowance)))
                        .toList();
        return new RowBatches(read.type(), new MergedRows(workspace.own(passes.open(openers))));
    }
}
