package io.chunkwise.index.sink;

import io.chunkwise.core.commit.Commit;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.memory.HeapShare;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.RowAddresses;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.lookup.KeyMatcher;

import org.apache.flink.configuration.Configuration;

import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.Transaction;
import org.lance.operation.Update;

import java.io.Closeable;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes the transaction of a commit that replaces or deletes rows. It finds those rows anew for
 * each version that the commit is tried against, so writers need not know where they are.
 */
final class Replacements implements Closeable {

    /**
     * The budget is divided into this many shares. One holds the addresses of the rows to delete,
     * and the search for those rows gets the rest.
     */
    private static final int SHARES = 4;

    private static final Map<String, String> REPAIR = Map.of("chunkwise.duplicates", "1");

    private final LanceTarget target;
    private final long shareBytes;
    private final SpillFolder spills = SpillFolder.of(new Configuration(), 0);

    private @Nullable KeyMatcher matcher;

    Replacements(LanceTarget target) {
        this.target = target;
        this.shareBytes = shareBytes(target);
    }

    /**
     * The least number of searches that a commit's keys need. Each search reads the keys of all
     * rows that no btree covers.
     */
    static long searches(LanceTarget target, Commit<StagedFile> commit) {
        return 1 + rowsOf(commit) / KeyMatcher.keysPerSearch((SHARES - 1) * shareBytes(target));
    }

    /** Adds the fragments, and deletes the rows that the commit replaces or deletes. */
    Update update(Commit<StagedFile> commit, Snapshot latest, List<FragmentMetadata> added)
            throws IOException {
        try (Deletions deletions = newDeletions(commit, latest)) {
            List<StagedFile> scanned =
                    commit.results().stream().filter(file -> !hasKeys(file)).toList();
            if (!scanned.isEmpty()) {
                ByteBudget budget = new ByteBudget((SHARES - 1) * shareBytes);
                new ScannedRows(latest, target.changes().statement(), budget, spills, deletions)
                        .find(scanned);
            }
            findKeys(commit, latest, deletions::add);
            return deletions.toUpdate(added);
        }
    }

    /**
     * The first files of the fragments that other writers' merges added strictly between two
     * versions. Lance sees no conflict between such a merge and a commit of the same new keys.
     * Plain appends are ignored, because an append repeats a key whether it comes before or after
     * the commit.
     */
    Set<String> mergedBetween(long after, long before) throws IOException {
        Set<String> files = new HashSet<>();
        for (long version = after + 1; target.changes().areByKey() && version < before; version++) {
            try (Snapshot snapshot = target.location().find(version);
                    Transaction transaction = snapshot == null ? null : snapshot.transaction()) {
                if (transaction != null
                        && !Commits.isOurs(transaction)
                        && transaction.operation() instanceof Update update) {
                    update.newFragments().forEach(added -> files.add(Snapshot.firstFile(added)));
                }
            }
        }
        return files;
    }

    /**
     * Deletes the commit's keys from the fragments that another writer merged in just before the
     * commit.
     */
    void removeDuplicates(Commit<StagedFile> commit, Set<String> merged) throws IOException {
        Commits.publish(
                target.location(),
                REPAIR,
                latest -> {
                    try (Deletions deletions = newDeletions(commit, latest)) {
                        findKeys(
                                commit,
                                latest,
                                address -> {
                                    int fragment = RowAddresses.fragment(address);
                                    if (merged.contains(
                                            Snapshot.firstFile(latest.fragment(fragment)))) {
                                        deletions.add(address);
                                    }
                                });
                        return deletions.isEmpty() ? null : deletions.toUpdate(List.of());
                    }
                });
    }

    @Override
    public void close() throws IOException {
        try (spills) {
            if (matcher != null) {
                matcher.close();
            }
        }
    }

    private void findKeys(
            Commit<StagedFile> commit, Snapshot latest, KeyMatcher.AddressConsumer found)
            throws IOException {
        if (!target.changes().areByKey() || latest.fragments().isEmpty()) {
            return;
        }
        List<String> key = target.changes().key();
        if (matcher == null) {
            matcher =
                    new KeyMatcher(
                            target.location(),
                            latest.fields(key),
                            (SHARES - 1) * shareBytes,
                            commit.last() ? null : spills);
        }
        KeyMatcher keys = matcher;
        keys.switchTo(latest);
        for (StagedFile file : commit.results()) {
            if (hasKeys(file)) {
                file.read(
                        target.location(),
                        key,
                        batch -> {
                            requireSameTypes(batch.getSchema(), latest);
                            keys.add(latest, batch, found);
                        });
            }
        }
        keys.search(latest, found);
    }

    private static void requireSameTypes(Schema keys, Snapshot latest) throws IOException {
        for (Field column : keys.getFields()) {
            if (!column.getType().equals(latest.field(column.getName()).getType())) {
                throw new IOException(
                        "Cannot commit to "
                                + latest.location()
                                + ": its columns changed while rows were written.");
            }
        }
    }

    private Deletions newDeletions(Commit<StagedFile> commit, Snapshot latest) {
        return new Deletions(latest, new ByteBudget(shareBytes), spills, rowsOf(commit));
    }

    private static boolean hasKeys(StagedFile file) {
        return file.content() != StagedFile.Content.DELETED_POSITIONS;
    }

    private static long rowsOf(Commit<StagedFile> commit) {
        return commit.results().stream().mapToLong(StagedFile::rows).sum();
    }

    private static long shareBytes(LanceTarget target) {
        return Math.max(1, HeapShare.WRITER.limit(target.indexBytes()) / SHARES);
    }
}
