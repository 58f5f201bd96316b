package io.chunkwise.bucket.rows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.BitSet;
import java.util.function.BiPredicate;

import static java.util.Objects.requireNonNull;

/**
 * A merge join, whose result is again in key order.
 *
 * <p>Both inputs are read to their ends even when nothing more can match. An input checks its order
 * and its bucket as it goes, and a row that is out of place might have had a partner.
 */
@Internal
public final class JoinedRows extends KeyedRows {

    private enum Phase {
        START,
        NEXT_STREAMED,
        NEXT_BUFFERED,
        COMPARE,
        MATCH,
        /** The commonest case, a key with one partner and no condition, has a short way. */
        SOLE_PARTNER,
        LEFT_OVER
    }

    private final KeyedRows streamed;
    private final KeyedRows buffered;
    private final KeyBuffer buffer;
    private final KeyBuffer.Reader partners;
    private final JoinShape.Kind kind;
    private final boolean streamsLeft;
    private final boolean matchesNulls;
    private final boolean givesPairs;
    private final @Nullable BiPredicate<RowData, RowData> condition;
    private final RowData noStreamed;
    private final RowData noBuffered;
    private final JoinedRowData pair = new JoinedRowData();

    /** In a full join, the buffered rows that have found a partner. */
    private final BitSet paired = new BitSet();

    private Phase phase = Phase.START;
    private boolean streamedLeft;
    private boolean bufferedLeft;
    private boolean loaded;
    private long loadedPrefix;
    private byte[] loadedRest = KeyMaker.NUMBER;
    private RowData solePartner;
    private int partner;
    private boolean matched;

    /** One side of the join. */
    public record Side(KeyedRows rows, RowType type) {}

    /**
     * @param condition what a left and a right row of equal keys must meet, if anything
     */
    public JoinedRows(
            Side left,
            Side right,
            JoinShape shape,
            @Nullable BiPredicate<RowData, RowData> condition,
            Workspace workspace)
            throws IOException {
        Side streaming = shape.streamsLeft() ? left : right;
        Side waiting = shape.streamsLeft() ? right : left;
        this.streamed = streaming.rows();
        this.buffered = waiting.rows();
        this.buffer = workspace.own(new KeyBuffer(waiting.type(), workspace));
        this.partners = buffer.newReader();
        this.kind = shape.kind();
        this.streamsLeft = shape.streamsLeft();
        this.matchesNulls = shape.matchesNulls();
        this.givesPairs = kind != JoinShape.Kind.SEMI && kind != JoinShape.Kind.ANTI;
        this.condition = condition;
        this.noStreamed = new GenericRowData(streaming.type().getFieldCount());
        this.noBuffered = new GenericRowData(waiting.type().getFieldCount());
        this.solePartner = noBuffered;
    }

    @Override
    public boolean advance() throws IOException {
        if (phase == Phase.SOLE_PARTNER) {
            streamedLeft = streamed.advance();
            if (streamedLeft && streamed.hasKey(loadedPrefix, loadedRest)) {
                pairOf(streamed.row(), solePartner);
                return true;
            }
            phase = Phase.COMPARE;
            loaded = false;
        }
        while (true) {
            if (phase == Phase.MATCH && match()) {
                return true;
            }
            if (phase == Phase.NEXT_STREAMED) {
                streamedLeft = streamed.advance();
            } else if (phase != Phase.COMPARE && resume()) {
                return true;
            }
            phase = Phase.COMPARE;
            if (loaded && streamedLeft && streamed.hasKey(loadedPrefix, loadedRest)) {
                rewind(Phase.MATCH);
            } else if (loaded && kind == JoinShape.Kind.FULL) {
                rewind(Phase.LEFT_OVER);
            } else if (!streamedLeft && !bufferedLeft) {
                return false;
            } else if (compare()) {
                return true;
            }
        }
    }

    /** The rarer phases. Like those below, it says whether it stands on a result. */
    private boolean resume() throws IOException {
        if (phase == Phase.LEFT_OVER) {
            for (RowData row = partners.next(); row != null; row = partners.next()) {
                if (!paired.get(partner++)) {
                    return standOn(loadedPrefix, loadedRest, pairOf(noStreamed, row));
                }
            }
            paired.clear();
            loaded = false;
            return false;
        }
        if (phase == Phase.START) {
            streamedLeft = streamed.advance();
        }
        bufferedLeft = buffered.advance();
        return false;
    }

    private boolean compare() throws IOException {
        int order = !streamedLeft ? 1 : !bufferedLeft ? -1 : streamed.compareKeys(buffered);
        loaded = order == 0 && (matchesNulls || !KeyMaker.hasNull(streamed.rest()));
        if (loaded) {
            loadedPrefix = buffered.prefix();
            loadedRest = buffered.rest();
            bufferedLeft = buffer.load(buffered, !givesPairs && condition == null);
            rewind(Phase.MATCH);
            if (condition == null && givesPairs && buffer.isSingle()) {
                phase = Phase.SOLE_PARTNER;
                solePartner = requireNonNull(partners.next());
                return standOn(streamed, pairOf(streamed.row(), solePartner));
            }
            return false;
        }
        if (order <= 0) {
            return leaveStreamed(false);
        }
        phase = Phase.NEXT_BUFFERED;
        return kind == JoinShape.Kind.FULL && standOn(buffered, pairOf(noStreamed, buffered.row()));
    }

    private boolean match() throws IOException {
        RowData own = streamed.row();
        for (RowData row = partners.next(); row != null; row = partners.next()) {
            partner++;
            if (condition == null
                    || (streamsLeft ? condition.test(own, row) : condition.test(row, own))) {
                if (!givesPairs) {
                    return leaveStreamed(true);
                }
                if (kind == JoinShape.Kind.FULL) {
                    paired.set(partner - 1);
                }
                matched = true;
                return standOn(streamed, pairOf(own, row));
            }
        }
        return leaveStreamed(matched);
    }

    private boolean leaveStreamed(boolean hadPartner) {
        phase = Phase.NEXT_STREAMED;
        if (!givesPairs) {
            return hadPartner == (kind == JoinShape.Kind.SEMI) && standOn(streamed, streamed.row());
        }
        return !hadPartner
                && kind != JoinShape.Kind.INNER
                && standOn(streamed, pairOf(streamed.row(), noBuffered));
    }

    private void rewind(Phase next) throws IOException {
        phase = next;
        partners.rewind();
        partner = 0;
        matched = false;
    }

    private RowData pairOf(RowData ofStreamed, RowData ofBuffered) {
        return streamsLeft
                ? pair.replace(ofStreamed, ofBuffered)
                : pair.replace(ofBuffered, ofStreamed);
    }
}
