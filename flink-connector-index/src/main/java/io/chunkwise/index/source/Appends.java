package io.chunkwise.index.source;

import io.chunkwise.core.source.Backlog;
import io.chunkwise.index.dataset.ExclusiveAppend;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.lance.FragmentMetadata;
import org.lance.Transaction;
import org.lance.operation.Append;
import org.lance.operation.Operation;
import org.lance.operation.Overwrite;
import org.lance.operation.Restore;
import org.lance.operation.Update;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the rows that were added to a dataset since it last looked. */
final class Appends {

    private final LanceLocation location;
    private long seen;

    Appends(LanceLocation location, long seen) {
        this.location = location;
        this.seen = seen;
    }

    /** At first, all the rows of the latest version; later, those of each newer append. */
    Backlog<Long, FragmentSplit> poll() throws IOException {
        List<FragmentSplit> found = new ArrayList<>();
        try (Snapshot latest = location.latest()) {
            if (seen == 0) {
                latest.fragments()
                        .values()
                        .forEach(
                                fragment ->
                                        found.add(FragmentSplit.of(latest.version(), fragment)));
            } else if (latest.version() < seen) {
                throw cannotFollow("it was replaced by another dataset");
            } else {
                for (long version = seen + 1; version <= latest.version(); version++) {
                    found.addAll(appendedBy(version));
                }
            }
            seen = latest.version();
        }
        return new Backlog<>(seen, found);
    }

    private List<FragmentSplit> appendedBy(long version) throws IOException {
        try (Snapshot snapshot = location.at(version);
                Transaction transaction = snapshot.transaction()) {
            Operation operation = transaction == null ? null : transaction.operation();
            List<FragmentMetadata> added = List.of();
            if (operation instanceof Append append) {
                added = append.fragments();
            } else if (operation instanceof Update update && ExclusiveAppend.is(update)) {
                added = update.newFragments();
            } else if (operation instanceof Overwrite overwrite && wasEmpty(version - 1)) {
                added = overwrite.fragments();
            } else if (operation instanceof Overwrite
                    || operation instanceof Restore
                    || (operation instanceof Update update && !update.newFragments().isEmpty())) {
                throw cannotFollow(
                        "version "
                                + version
                                + " is no append but an operation of the kind "
                                + operation.name());
            }
            // A transaction does not know the ids that its fragments were given.
            Set<String> files = added.stream().map(Snapshot::firstFile).collect(Collectors.toSet());
            return snapshot.fragments().values().stream()
                    .filter(fragment -> files.contains(Snapshot.firstFile(fragment)))
                    .map(fragment -> FragmentSplit.of(version, fragment))
                    .toList();
        }
    }

    private boolean wasEmpty(long version) throws IOException {
        try (Snapshot snapshot = location.at(version)) {
            return snapshot.fragments().isEmpty();
        }
    }

    private IOException cannotFollow(String reason) {
        return new IOException("Cannot follow " + location + ": " + reason + ".");
    }
}
