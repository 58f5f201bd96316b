package io.chunkwise.bucket.batch;

import io.chunkwise.bucket.rows.GroupStarts;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/** Adds ranks to rows that come by partition, and in the window's order within each. */
@Internal
public final class RankedBatches extends KeyedBatches {

    /** The functions, by their names in SQL. */
    public enum Rank {
        ROW_NUMBER,
        RANK,
        DENSE_RANK
    }

    private final KeyedBatches input;
    private final BatchRows rows;
    private final GroupStarts partitionStarts;
    private final @Nullable GroupStarts peerStarts;
    private final List<Rank> functions;
    private final Vector rowNumbers = new Vector(new BigIntType());
    private final Vector ranks = new Vector(new BigIntType());
    private final Vector denseRanks = new Vector(new BigIntType());
    private long rowNumber;
    private long rank;
    private long denseRank;

    /**
     * @param peerStarts finds the rows that differ from the previous row in the window's order
     */
    public RankedBatches(
            KeyedBatches input,
            GroupStarts partitionStarts,
            GroupStarts peerStarts,
            List<Rank> functions,
            RowType type) {
        super(type);
        this.input = input;
        this.rows = new BatchRows(input);
        this.partitionStarts = partitionStarts;
        this.peerStarts = functions.stream().allMatch(Rank.ROW_NUMBER::equals) ? null : peerStarts;
        this.functions = functions;
    }

    @Override
    public long rowBytes() {
        return input.rowBytes();
    }

    @Override
    protected int nextBatch() throws IOException {
        if (!rows.advance()) {
            return 0;
        }
        int size = input.size();
        rowNumbers.reset(size);
        ranks.reset(size);
        denseRanks.reset(size);
        for (int row = 0; row < size; row++) {
            rows.moveTo(row);
            if (partitionStarts.startsGroup(rows)) {
                rowNumber = 0;
                denseRank = 0;
            }
            rowNumbers.longs[row] = ++rowNumber;
            if (peerStarts != null) {
                if (peerStarts.startsGroup(rows)) {
                    rank = rowNumber;
                    denseRank++;
                }
                ranks.longs[row] = rank;
                denseRanks.longs[row] = denseRank;
            }
        }
        return size;
    }

    @Override
    protected Vector computeColumn(int position, Vector into) {
        int added = position - input.type().getFieldCount();
        if (added < 0) {
            return input.column(position);
        }
        return switch (functions.get(added)) {
            case ROW_NUMBER -> rowNumbers;
            case RANK -> ranks;
            case DENSE_RANK -> denseRanks;
        };
    }

    @Override
    protected BatchKeys computeKeys(BatchKeys into) {
        return input.keys();
    }
}
