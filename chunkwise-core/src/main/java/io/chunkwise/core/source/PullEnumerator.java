package io.chunkwise.core.source;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Answers each request with one split, so a fast reader takes what a slow one has not started. All
 * methods run on the coordinator thread.
 */
@Internal
public final class PullEnumerator<S extends SourceSplit, P>
        implements SplitEnumerator<S, PullState<S, P>> {

    private final SplitEnumeratorContext<S> context;
    private final SplitSupply<S, P> supply;
    private final Deque<S> returned;
    private final Set<Integer> waitingReaders = new LinkedHashSet<>();
    private final Map<Integer, SourceEvent> lastBulletins = new HashMap<>();

    public PullEnumerator(
            SplitEnumeratorContext<S> context, SplitSupply<S, P> supply, List<S> returned) {
        this.context = context;
        this.supply = supply;
        this.returned = new ArrayDeque<>(returned);
    }

    @Override
    public void start() {
        supply.start(
                context,
                () -> {
                    // A bounded source's reader may have finished, and an event for it would count
                    // as lost.
                    if (supply.isContinuous()) {
                        context.registeredReaders().keySet().forEach(this::inform);
                    }
                    answerRequests();
                });
    }

    @Override
    public void addReader(int subtask) {
        // A reader gets work only by asking.
        lastBulletins.remove(subtask);
    }

    @Override
    public void handleSplitRequest(int subtask, @Nullable String hostname) {
        waitingReaders.add(subtask);
        answerRequests();
        if (supply.isContinuous() && waitingReaders.contains(subtask)) {
            context.sendEventToSourceReader(subtask, new NoSplitYet());
        }
    }

    @Override
    public void handleSourceEvent(int subtask, SourceEvent event) {
        supply.handle(event);
        answerRequests();
    }

    @Override
    public void addSplitsBack(List<S> splits, int subtask) {
        waitingReaders.remove(subtask);
        returned.addAll(splits);
        answerRequests();
    }

    @Override
    public PullState<S, P> snapshotState(long checkpointId) {
        return new PullState<>(List.copyOf(returned), supply.progress());
    }

    @Override
    public void close() throws IOException {
        supply.close();
    }

    private void answerRequests() {
        waitingReaders.retainAll(context.registeredReaders().keySet());
        for (Iterator<Integer> readers = waitingReaders.iterator(); readers.hasNext(); ) {
            int reader = readers.next();
            inform(reader);
            S split = returned.isEmpty() ? supply.next(reader) : returned.remove();
            if (split != null) {
                context.assignSplit(split, reader);
            } else if (supply.isExhausted()) {
                context.signalNoMoreSplits(reader);
            } else {
                continue;
            }
            readers.remove();
        }
    }

    private void inform(int reader) {
        SourceEvent bulletin = supply.bulletin(returned);
        if (bulletin != null && !bulletin.equals(lastBulletins.put(reader, bulletin))) {
            context.sendEventToSourceReader(reader, bulletin);
        }
    }
}
