package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.batch.KeyedBatches;
import io.chunkwise.bucket.rows.Workspace;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/**
 * One split, as the steps of a scan see it.
 *
 * <p>How much memory a file needs is known only from its footer. So the table reads pool their
 * shares of the budget, and each gets a part in proportion to what its files need.
 */
@Internal
public final class SplitContext {

    private final int bucket;
    private final ScanInputs inputs;
    private final Workspace workspace;
    private final Deque<FilesOfRead> reads = new ArrayDeque<>();
    private final double grantedPerWantedByte;

    /**
     * @param bucket the split's number, which is its bucket if the scan is by buckets
     * @param files the files of each of the scan's table reads
     */
    public SplitContext(
            BucketScan scan,
            int bucket,
            List<List<FilePart>> files,
            ScanInputs inputs,
            Workspace workspace,
            LongAdder bytesRead)
            throws IOException {
        this.bucket = bucket;
        this.inputs = inputs;
        this.workspace = workspace;
        long pool = 0;
        for (TableRead read : scan.reads()) {
            reads.add(
                    new FilesOfRead(
                            read,
                            inJoinedPartitions(read, files.get(reads.size())),
                            workspace,
                            bytesRead));
            pool += workspace.bytesOf(read.budgetShares());
        }
        this.grantedPerWantedByte =
                (double) pool
                        / Math.max(1, reads.stream().mapToLong(FilesOfRead::wantedBytes).sum());
    }

    int bucket() {
        return bucket;
    }

    ScanInputs inputs() {
        return inputs;
    }

    Workspace workspace() {
        return workspace;
    }

    /** Steps open their inputs from left to right, which is the order of the scan's reads. */
    KeyedBatches openNextRead() throws IOException {
        FilesOfRead read = reads.remove();
        return read.open(workspace.takeBytes((long) (grantedPerWantedByte * read.wantedBytes())));
    }

    private List<FilePart> inJoinedPartitions(TableRead read, List<FilePart> files)
            throws IOException {
        List<FilePart> wanted = new ArrayList<>();
        for (FilePart part : files) {
            boolean mayMatch = true;
            for (PartitionJoin join : read.partitionJoins()) {
                mayMatch =
                        mayMatch
                                && join.mayMatch(
                                        read.table(), part.file(), inputs, workspace.functions());
            }
            if (mayMatch) {
                wanted.add(part);
            }
        }
        return wanted;
    }
}
