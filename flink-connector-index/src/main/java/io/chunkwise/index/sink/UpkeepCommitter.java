package io.chunkwise.index.sink;

import io.chunkwise.core.commit.Commit;
import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.KeyType;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.maintenance.Upkeep;

import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;

/**
 * Wakes the table's {@link Upkeep} after each commit, and waits for it to finish after the last
 * commit.
 */
final class UpkeepCommitter implements Committer<Commit<StagedFile>> {

    /** Reading the unindexed keys this many times costs about as much as indexing them. */
    private static final int SEARCHES_WORTH_AN_INDEX = 4;

    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

    private final LanceTarget target;
    private final Committer<Commit<StagedFile>> committer;
    private final Upkeep upkeep;

    UpkeepCommitter(Committer<Commit<StagedFile>> committer, Upkeep upkeep, LanceTarget target) {
        this.target = target;
        this.committer = committer;
        this.upkeep = upkeep;
    }

    @Override
    public void commit(Collection<CommitRequest<Commit<StagedFile>>> requests)
            throws IOException, InterruptedException {
        if (target.changes().areByKey()
                && !target.overwrite()
                && requests.stream()
                        .map(request -> Replacements.searches(target, request.getCommittable()))
                        .anyMatch(searches -> searches >= SEARCHES_WORTH_AN_INDEX)) {
            awaitKeyIndex();
        }
        committer.commit(requests);
        if (requests.stream().anyMatch(request -> request.getCommittable().last())) {
            upkeep.finish();
        } else {
            upkeep.wake();
        }
    }

    @Override
    public void close() throws IOException {
        try {
            IOUtils.closeAll(upkeep, committer);
        } catch (Exception e) {
            ExceptionUtils.rethrowIOException(e);
        }
    }

    /**
     * Waits until the key's btrees cover the current fragments, but not the fragments that other
     * writers add meanwhile. A failed build ends the wait with its error. The commit is correct
     * without an index too, so the wait also ends if the upkeep has nothing to do.
     */
    private void awaitKeyIndex() throws IOException, InterruptedException {
        Set<Integer> awaited = unindexed();
        while (!awaited.isEmpty()) {
            upkeep.wake();
            if (!upkeep.isIndexing()) {
                return;
            }
            Thread.sleep(POLL_INTERVAL.toMillis());
            awaited.retainAll(unindexed());
        }
    }

    private Set<Integer> unindexed() throws IOException {
        Set<Integer> fragments = new HashSet<>();
        try (Snapshot latest = target.location().latest()) {
            for (String column : target.changes().key()) {
                if (KeyType.canBeKey(latest.field(column))) {
                    fragments.addAll(BTree.of(latest, column).unindexed());
                }
            }
        }
        return fragments;
    }
}
