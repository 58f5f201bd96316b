package io.chunkwise.bucket.batch;

import io.chunkwise.expression.eval.GeneratedFunctions;
import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A join whose result is again in key order. A subclass proposes candidates, and this class decides
 * which of them are results.
 *
 * <p>A candidate is a pair of a streamed row and a partner, as {@link JoinShape} defines them.
 * Except in an inner join, the pairs of a streamed row are followed by a candidate with that row
 * alone, at which an outer, semi or anti join gives its result. In a full join each partner also
 * comes alone, after all its pairs.
 */
abstract class JoinedBatches extends KeyedBatches {

    static final int NONE = PickedRows.NONE;

    final KeyedBatches streamed;
    final JoinShape shape;

    /** In a full join, the partners that are in a result. */
    final BitSet pairedPartners = new BitSet();

    /** What to add to a partner's row to get its number in {@link #pairedPartners}. */
    int firstPartner;

    private final RowType partnerType;
    private final RowPairs candidates = new RowPairs();

    /** The candidates that have both rows, which are all that the condition may see. */
    private final RowPairs testedPairs = new RowPairs();

    private final Axis testedAxis = new Axis(0);
    private final @Nullable BatchColumn condition;
    private final boolean inner;
    private int count;
    private boolean streamedIsPaired;

    JoinedBatches(
            KeyedBatches streamed,
            RowType partnerType,
            JoinShape shape,
            GeneratedFunctions functions) {
        super(shape.type());
        this.streamed = streamed;
        this.partnerType = partnerType;
        this.shape = shape;
        this.inner = shape.kind() == JoinShape.Kind.INNER;
        this.candidates.streamedRows.padded = shape.kind() == JoinShape.Kind.FULL;
        this.candidates.partnerRows.padded = !inner;
        this.condition =
                shape.condition() == null
                        ? null
                        : testedScope(functions).bindToCells(shape.condition());
    }

    /**
     * Adds some candidates, perhaps none, from the current batches of the two sides. Either side
     * may be advanced, but only before the first candidate is added. Returns false at the end of
     * the join.
     */
    abstract boolean propose() throws IOException;

    abstract Vector partnerColumn(int position);

    /** The keys of the current partners, which only a full join asks for. */
    abstract BatchKeys partnerKeys();

    /** Makes room for the candidates of one call of {@link #propose}. */
    final void reserveCandidates(int most) {
        candidates.reset(most);
    }

    final int candidateCount() {
        return count;
    }

    final void add(int streamedRow, int partnerRow) {
        candidates.streamedRows.rows[count] = streamedRow;
        candidates.partnerRows.rows[count++] = partnerRow;
    }

    /**
     * Proposes the pairs of an inner join whose keys are numbers, and whose partners' keys are
     * distinct. The processor cannot predict which side advances, so the loop has no branch on
     * that.
     *
     * @param next the streamed row and the partner to start at. On return it holds the two to
     *     continue at.
     */
    final void addDistinctNumbers(long[] own, int rows, long[] theirs, int partners, int[] next) {
        int[] streamedRows = candidates.streamedRows.rows;
        int[] partnerRows = candidates.partnerRows.rows;
        int row = next[0];
        int partner = next[1];
        int pairs = count;
        while (row < rows && partner < partners) {
            long gap = theirs[partner] - own[row];
            int partnerIsBehind = (int) (gap >>> 63);
            streamedRows[pairs] = row;
            partnerRows[pairs] = partner;
            pairs += (int) (((gap - 1) & ~gap) >>> 63);
            row += 1 - partnerIsBehind;
            partner += partnerIsBehind;
        }
        count = pairs;
        next[0] = row;
        next[1] = partner;
    }

    /** Says that all pairs of a streamed row have been proposed. */
    final void finishStreamed(int row) {
        if (!inner) {
            add(row, NONE);
        }
    }

    /** Says that all pairs of a partner have been proposed. */
    final void finishPartner(int row) {
        if (shape.kind() == JoinShape.Kind.FULL) {
            add(NONE, row);
        }
    }

    @Override
    protected final int nextBatch() throws IOException {
        do {
            // A hot key may be tested for long without a result, and without reading a file.
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("The scan was cancelled.");
            }
            count = 0;
            if (!propose()) {
                return 0;
            }
            if (!inner || condition != null) {
                keepResults();
            }
        } while (count == 0);
        return count;
    }

    @Override
    protected final Vector computeColumn(int position, Vector into) {
        return candidates.column(position, into);
    }

    @Override
    protected final BatchKeys computeKeys(BatchKeys into) {
        BatchKeys own = streamed.keys();
        int[] rows = candidates.streamedRows.rows;
        for (int at = 0; at < count; at++) {
            if (rows[at] == NONE) {
                into.copy(at, partnerKeys(), candidates.partnerRows.rows[at]);
            } else {
                into.copy(at, own, rows[at]);
            }
        }
        return into;
    }

    /** Keeps the candidates that are results. */
    private void keepResults() {
        Vector truth = test();
        int[] streamedRows = candidates.streamedRows.rows;
        int[] partnerRows = candidates.partnerRows.rows;
        int proposed = count;
        count = 0;
        for (int at = 0, pair = 0; at < proposed; at++) {
            boolean isResult;
            if (partnerRows[at] == NONE) {
                isResult = streamedIsPaired == (shape.kind() == JoinShape.Kind.SEMI);
                streamedIsPaired = false;
            } else if (streamedRows[at] == NONE) {
                isResult = !pairedPartners.get(firstPartner + partnerRows[at]);
            } else {
                boolean matches = truth == null || matches(truth, pair++);
                streamedIsPaired |= matches;
                if (matches && shape.kind() == JoinShape.Kind.FULL) {
                    pairedPartners.set(firstPartner + partnerRows[at]);
                }
                isResult = matches && shape.givesPairs();
            }
            if (isResult) {
                add(streamedRows[at], partnerRows[at]);
            }
        }
    }

    private static boolean matches(Vector truth, int pair) {
        return truth.flagsAt(pair) == 0 && truth.longs[pair] != 0;
    }

    /** The condition for each candidate that has both rows, or null if there is nothing to test. */
    private @Nullable Vector test() {
        if (condition == null) {
            return null;
        }
        testedPairs.reset(count);
        int pairs = 0;
        for (int at = 0; at < count; at++) {
            int streamedRow = candidates.streamedRows.rows[at];
            int partnerRow = candidates.partnerRows.rows[at];
            testedPairs.streamedRows.rows[pairs] = streamedRow;
            testedPairs.partnerRows.rows[pairs] = partnerRow;
            pairs += streamedRow == NONE || partnerRow == NONE ? 0 : 1;
        }
        testedAxis.move(pairs);
        return pairs == 0 ? null : condition.values().requireNoFailure();
    }

    private Scope testedScope(GeneratedFunctions functions) {
        Map<Integer, BatchColumn> columns = new HashMap<>();
        for (RowType side :
                shape.streamsLeft()
                        ? List.of(streamed.type(), partnerType)
                        : List.of(partnerType, streamed.type())) {
            for (LogicalType type : side.getChildren()) {
                int position = columns.size();
                columns.put(
                        position,
                        new BatchColumn(Axes.of(testedAxis), type) {
                            @Override
                            protected Vector compute(Vector into) {
                                return testedPairs.column(position, into);
                            }
                        });
            }
        }
        return new Scope(Axes.of(testedAxis), columns, functions);
    }

    private final class RowPairs {

        final PickedRows streamedRows = new PickedRows();
        final PickedRows partnerRows = new PickedRows();

        void reset(int capacity) {
            streamedRows.reset(capacity);
            partnerRows.reset(capacity);
        }

        /**
         * A column of the pairs. The left side's columns are numbered first, then the right side's.
         */
        Vector column(int position, Vector into) {
            int leftColumns = (shape.streamsLeft() ? streamed.type() : partnerType).getFieldCount();
            boolean isLeft = position < leftColumns;
            int own = isLeft ? position : position - leftColumns;
            return isLeft == shape.streamsLeft()
                    ? streamedRows.take(streamed.column(own), into)
                    : partnerRows.take(partnerColumn(own), into);
        }
    }
}
