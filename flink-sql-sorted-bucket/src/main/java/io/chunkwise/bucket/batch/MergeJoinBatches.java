package io.chunkwise.bucket.batch;

import io.chunkwise.bucket.rows.KeyBuffer;
import io.chunkwise.expression.eval.GeneratedFunctions;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

/**
 * Joins two inputs on their keys.
 *
 * <p>Both inputs are read to their ends even when nothing more can match. An input checks its order
 * and its bucket as it goes, and a row that is out of place might have had a partner.
 */
@Internal
public final class MergeJoinBatches extends JoinedBatches {

    private final Partners partners;
    private final boolean matchesNulls;

    /** The next streamed row to find partners for. */
    private int row;

    /** The first of the current partners that a streamed row may yet match. */
    private int partner;

    /** Whether a streamed row has matched the last key of the partners' batch. */
    private boolean lastKeyWanted;

    /**
     * Whether this is an inner join whose current partners have distinct integer keys, which has a
     * faster loop.
     */
    private boolean areDistinctNumbers;

    /**
     * @param matchesNulls whether keys with a NULL go on to the condition
     */
    public MergeJoinBatches(
            KeyedBatches streamed,
            KeyedBatches other,
            JoinShape shape,
            boolean matchesNulls,
            KeyBuffer buffer,
            GeneratedFunctions functions) {
        super(streamed, other.type(), shape, functions);
        this.partners = new Partners(other, buffer);
        this.matchesNulls = matchesNulls;
    }

    @Override
    public long rowBytes() {
        return streamed.rowBytes() + partners.batch().rowBytes();
    }

    @Override
    Vector partnerColumn(int position) {
        return partners.batch().column(position);
    }

    @Override
    BatchKeys partnerKeys() {
        return partners.batch().keys();
    }

    @Override
    boolean propose() throws IOException {
        if (row == streamed.size()) {
            streamed.advance();
            row = 0;
        }
        if (lastKeyWanted) {
            lastKeyWanted = false;
            partners.storeKeyAt(partner, shape.needsOnePartner());
            enterPartners(0);
        } else if (!partners.isHot() && partner == partners.batch().size()) {
            enterPartners(partners.next());
        }
        if (partners.isHot()) {
            proposeForHotKey();
            return true;
        }
        proposeInBatch();
        return streamed.size() > 0 || partners.batch().size() > 0;
    }

    private void enterPartners(int first) {
        partner = first;
        firstPartner = 0;
        pairedPartners.clear();
        areDistinctNumbers =
                shape.kind() == JoinShape.Kind.INNER
                        && partners.batch().size() > 0
                        && partners.batch().keys().areDistinctNumbers(partners.batch().size());
    }

    /** Whether any key of the two batches can be subtracted from any other without overflow. */
    private static boolean canSubtractKeys(BatchKeys own, BatchKeys theirs, int rows, int end) {
        return Math.max(own.prefix(rows - 1), theirs.prefix(end - 1))
                        - Math.min(own.prefix(0), theirs.prefix(0))
                >= 0;
    }

    /**
     * Proposes candidates until the streamed batch or the partners' batch ends, or a batch of
     * results is full.
     */
    private void proposeInBatch() {
        BatchKeys own = streamed.keys();
        BatchKeys theirs = partners.batch().keys();
        int rows = streamed.size();
        int end = partners.batch().size();
        int unfinishedKey = partners.unfinishedKey();
        int limit = batchRows(rowBytes());
        boolean onePartner = shape.needsOnePartner();
        reserveCandidates(limit + end + 1);
        if (areDistinctNumbers
                && rows > 0
                && own.areNumbers()
                && canSubtractKeys(own, theirs, rows, end)) {
            int[] places = {row, partner};
            addDistinctNumbers(
                    own.prefixes,
                    Math.min(rows, row + limit),
                    theirs.prefixes,
                    Math.min(end, unfinishedKey),
                    places);
            row = places[0];
            partner = places[1];
        }
        int next = row;
        int first = partner;
        while (next < rows && candidateCount() < limit && (first < end || end == 0)) {
            int order = end == 0 ? -1 : own.compare(next, theirs, first);
            if (order > 0) {
                finishPartner(first++);
            } else if (order < 0 || !canMatch(own, next)) {
                finishStreamed(next++);
            } else if (first >= unfinishedKey) {
                lastKeyWanted = true;
                break;
            } else {
                int last = onePartner ? first + 1 : theirs.endOfKey(first, end);
                do {
                    for (int other = first; other < last; other++) {
                        add(next, other);
                    }
                    finishStreamed(next++);
                } while (next < rows
                        && candidateCount() < limit
                        && own.compare(next, own, next - 1) == 0);
            }
        }
        while (rows == 0 && first < end) {
            finishPartner(first++);
        }
        row = next;
        partner = first;
    }

    /**
     * The partners of a hot key fill several batches, which are read again for each streamed row.
     */
    private void proposeForHotKey() throws IOException {
        // A key is stored only once a streamed row has it, so no streamed row with a smaller key
        // can follow.
        int order = streamed.size() == 0 ? 1 : streamed.keys().compare(row, partners.hotKey(), 0);
        firstPartner += partners.batch().size();
        if ((order == 0 || shape.kind() == JoinShape.Kind.FULL) && partners.nextOfHotKey()) {
            reserveCandidates(partners.batch().size());
            for (int other = 0; other < partners.batch().size(); other++) {
                add(order == 0 ? row : NONE, other);
            }
        } else if (order == 0) {
            reserveCandidates(1);
            finishStreamed(row++);
            partners.rewindHotKey();
            firstPartner = 0;
        } else {
            enterPartners(partners.next());
        }
    }

    private boolean canMatch(BatchKeys own, int streamedRow) {
        return matchesNulls || !own.hasNull(streamedRow);
    }
}
