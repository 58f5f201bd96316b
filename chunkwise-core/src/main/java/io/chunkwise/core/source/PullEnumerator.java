package io.chunkwise.core.source;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SupportsHandleExecutionAttemptSourceEvent;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Answers each request with one split, so a fast reader takes what a slow one has not started. All
 * methods run on the coordinator thread.
 *
 * <ol>
 *   <li>A reader asks for a split whenever it runs low, and then counts as waiting.
 *   <li>It gets a split that a failed reader gave back, or else the next one that the {@link
 *       SplitSupply} cuts. If the supply is exhausted, the reader is told that no more will come.
 *   <li>If the supply has nothing yet, the reader keeps waiting. The supply calls back when it has
 *       found more, and the waiting readers are served in the order in which they asked.
 *   <li>A checkpoint holds the splits that were given back and the supply's progress. Splits that
 *       were handed out are in their readers' state.
 * </ol>
 *
 * <p>Between its own snapshot for a checkpoint and a reader's snapshot, the enumerator sends that
 * reader nothing. Flink would hold such an event back anyway, and forgets it if the reader dies.
 * The next checkpoint then waits for the event until it times out, and meanwhile no reader gets a
 * split. A reader reports its snapshot with a {@link CheckpointPassed} at its next poll. A job that
 * stops with a savepoint has no such poll, so nothing is sent to a task that has finished, which
 * would fail the job.
 */
@Internal
public final class PullEnumerator<S extends SourceSplit, P>
        implements SplitEnumerator<S, PullState<S, P>>, SupportsHandleExecutionAttemptSourceEvent {

    private final SplitEnumeratorContext<S> context;
    private final SplitSupply<S, P> supply;
    private final Deque<S> returnedSplits;
    private final Set<Integer> waitingReaders = new LinkedHashSet<>();
    private final Map<Integer, SourceEvent> lastAnnouncements = new HashMap<>();

    /** The waiting readers that have not yet been told that there is no split for now. */
    private final Set<Integer> unacknowledgedReaders = new HashSet<>();

    /** The readers that have yet to pass {@link #lastCheckpoint}. */
    private final Set<Integer> readersBehindCheckpoint = new HashSet<>();

    private long lastCheckpoint;

    public PullEnumerator(
            SplitEnumeratorContext<S> context, SplitSupply<S, P> supply, List<S> returnedSplits) {
        this.context = context;
        this.supply = supply;
        this.returnedSplits = new ArrayDeque<>(returnedSplits);
    }

    @Override
    public void start() {
        supply.start(context, () -> announceAndAnswer(context.registeredReaders().keySet()));
    }

    @Override
    public void addReader(int subtask) {
        // A reader gets work only by asking.
        lastAnnouncements.remove(subtask);
    }

    @Override
    public void handleSplitRequest(int subtask, @Nullable String hostname) {
        waitingReaders.add(subtask);
        unacknowledgedReaders.add(subtask);
        answerRequests();
    }

    @Override
    public void handleSourceEvent(int subtask, SourceEvent event) {
        if (!(event instanceof CheckpointPassed passed)) {
            supply.handle(event);
            answerRequests();
        } else if (passed.checkpointId() >= lastCheckpoint
                && readersBehindCheckpoint.remove(subtask)) {
            announceAndAnswer(Set.of(subtask));
        }
    }

    /** Under speculative execution, each attempt of a subtask gets the same splits. */
    @Override
    public void handleSourceEvent(int subtask, int attempt, SourceEvent event) {
        handleSourceEvent(subtask, event);
    }

    @Override
    public void addSplitsBack(List<S> splits, int subtask) {
        waitingReaders.remove(subtask);
        // These splits were handed out before any that are still queued, and a changelog needs that
        // order.
        for (int i = splits.size() - 1; i >= 0; i--) {
            returnedSplits.addFirst(splits.get(i));
        }
        // A restart aborts every checkpoint, and Flink does not always say so.
        readersBehindCheckpoint.clear();
        answerRequests();
    }

    @Override
    public PullState<S, P> snapshotState(long checkpointId) {
        lastCheckpoint = checkpointId;
        readersBehindCheckpoint.addAll(context.registeredReaders().keySet());
        return new PullState<>(List.copyOf(returnedSplits), supply.progress());
    }

    @Override
    public void notifyCheckpointAborted(long checkpointId) {
        if (checkpointId >= lastCheckpoint && !readersBehindCheckpoint.isEmpty()) {
            readersBehindCheckpoint.clear();
            announceAndAnswer(context.registeredReaders().keySet());
        }
    }

    @Override
    public void close() throws IOException {
        supply.close();
    }

    private void announceAndAnswer(Set<Integer> readers) {
        // A bounded source's reader may have finished, and an event for it would count as lost.
        if (supply.isContinuous()) {
            readers.stream()
                    .filter(reader -> !readersBehindCheckpoint.contains(reader))
                    .forEach(this::announceTo);
        }
        answerRequests();
    }

    private void answerRequests() {
        waitingReaders.retainAll(context.registeredReaders().keySet());
        for (Iterator<Integer> readers = waitingReaders.iterator(); readers.hasNext(); ) {
            int reader = readers.next();
            if (readersBehindCheckpoint.contains(reader)) {
                continue;
            }
            announceTo(reader);
            boolean isNew = unacknowledgedReaders.remove(reader);
            S split = returnedSplits.isEmpty() ? supply.next(reader) : returnedSplits.remove();
            if (split != null) {
                context.assignSplit(split, reader);
            } else if (supply.isExhausted()) {
                context.signalNoMoreSplits(reader);
            } else {
                if (isNew && supply.isContinuous()) {
                    send(reader, new NoSplitYet());
                }
                continue;
            }
            readers.remove();
        }
    }

    private void announceTo(int reader) {
        SourceEvent announcement = supply.announcement(returnedSplits);
        if (announcement != null
                && !announcement.equals(lastAnnouncements.put(reader, announcement))) {
            send(reader, announcement);
        }
    }

    /** Speculative execution refuses an event that does not name its attempt. */
    private void send(int reader, SourceEvent event) {
        for (int attempt :
                context.registeredReadersOfAttempts().getOrDefault(reader, Map.of()).keySet()) {
            context.sendEventToSourceReader(reader, attempt, event);
        }
    }
}
