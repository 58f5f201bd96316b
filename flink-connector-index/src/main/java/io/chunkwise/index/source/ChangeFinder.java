package io.chunkwise.index.source;

import io.chunkwise.core.source.Backlog;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.StoredColumns;

import org.apache.flink.types.RowKind;
import org.apache.flink.util.IOUtils;

import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.Transaction;
import org.lance.operation.Append;
import org.lance.operation.Operation;
import org.lance.operation.Overwrite;
import org.lance.operation.Restore;
import org.lance.operation.Rewrite;
import org.lance.operation.Update;
import org.lance.schema.LanceField;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

import static java.util.Objects.requireNonNull;

/**
 * Finds what has changed in a dataset since the last poll, by comparing each version with the one
 * before. Without a key, it fails on any change that an insert-only stream cannot express. One
 * thread uses it at a time.
 */
final class ChangeFinder {

    private final LanceLocation location;
    private final LanceScan scan;
    private VersionMark lastSeen;

    ChangeFinder(LanceScan scan, VersionMark lastSeen) {
        this.location = scan.location();
        this.scan = scan;
        this.lastSeen = lastSeen;
    }

    /**
     * The first poll returns splits for the rows of the starting version. Later polls return splits
     * for the changes of each newer version.
     */
    Backlog<VersionMark, FragmentSplit> poll() throws IOException {
        List<FragmentSplit> found = new ArrayList<>();
        if (lastSeen.version() == 0) {
            try (Snapshot first = scan.version().open(location)) {
                if (scan.following() == null || !scan.following().changesOnly()) {
                    addSplits(first, first.fragments().values(), RowKind.INSERT, found);
                }
                lastSeen = VersionMark.of(first);
            }
            return new Backlog<>(lastSeen, found);
        }
        try (Snapshot latest = location.latest()) {
            if (latest.version() > lastSeen.version()) {
                findUpTo(latest.version(), found);
                return new Backlog<>(lastSeen, found);
            } else if (latest.version() < lastSeen.version() || !lastSeen.describes(latest)) {
                throw replacedError();
            }
            lastSeen = VersionMark.of(latest);
        }
        return new Backlog<>(lastSeen, found);
    }

    private void findUpTo(long last, List<FragmentSplit> found) throws IOException {
        Snapshot current = location.find(lastSeen.version());
        try {
            if (current != null && !lastSeen.describes(current)) {
                throw replacedError();
            }
            for (long version = lastSeen.version() + 1; version <= last; version++) {
                try (Snapshot previous = current) {
                    current = location.find(version);
                    if (current == null) {
                        throw cleanedUpError(version);
                    }
                    if (previous == null) {
                        addSplits(current, appendedSinceMark(current), RowKind.INSERT, found);
                    } else if (scan.changelogKey().isEmpty()) {
                        addSplits(
                                current,
                                appendedFragments(previous, current),
                                RowKind.INSERT,
                                found);
                    } else {
                        addChanges(previous, current, found);
                    }
                }
            }
            lastSeen = VersionMark.of(requireNonNull(current));
        } finally {
            IOUtils.closeQuietly(current);
        }
    }

    private void addChanges(Snapshot before, Snapshot after, List<FragmentSplit> found)
            throws IOException {
        List<String> columns = scan.columns().getFieldNames();
        for (String column : columns) {
            if (before.storedColumns().idOf(column) >= 0
                    && after.storedColumns().idOf(column) < 0) {
                throw changedColumnError(after, "dropped or renamed", column);
            }
        }
        VersionDiff removed = new VersionDiff(before, after, columns);
        List<FragmentMetadata> shrunk = removed.fragments();
        if (!shrunk.isEmpty() && before.rowCount() == after.rowCount()) {
            try (Transaction transaction = after.transaction()) {
                if (isCompaction(transaction)) {
                    return;
                }
            }
        }
        List<FragmentMetadata> grown = removed.reversed().fragments();
        boolean onlyNewFragments =
                shrunk.isEmpty()
                        && Collections.disjoint(
                                before.fragments().keySet(),
                                grown.stream().map(FragmentMetadata::getId).toList());
        addSplits(before, shrunk, RowKind.DELETE, found);
        addSplits(after, grown, onlyNewFragments ? RowKind.INSERT : RowKind.UPDATE_AFTER, found);
    }

    /** Lance cannot show the transaction of a compaction that remapped indexes. */
    private static boolean isCompaction(@Nullable Transaction transaction) {
        return transaction == null || transaction.operation() instanceof Rewrite;
    }

    private Collection<FragmentMetadata> appendedFragments(Snapshot before, Snapshot after)
            throws IOException {
        Map<Integer, FragmentMetadata> old = before.fragments();
        Map<Integer, FragmentMetadata> now = after.fragments();
        if (old.isEmpty()) {
            refuseRestore(after);
            return now.values();
        }
        List<FragmentMetadata> added =
                now.values().stream().filter(next -> !old.containsKey(next.getId())).toList();
        if (!old.equals(now)) {
            try (Transaction transaction = after.transaction()) {
                if (isCompaction(transaction)) {
                    return List.of();
                }
                Operation operation = requireNonNull(transaction).operation();
                if (operation instanceof Overwrite
                        || operation instanceof Restore
                        || (!added.isEmpty()
                                && after.rowCount() != before.rowCount() + rows(added))) {
                    throw noAppendError(after, operation);
                }
            }
        }
        refuseChangedValues(before, after);
        return added;
    }

    /**
     * The fragments that a version appended, when the version before it is gone and only its {@link
     * VersionMark} is known. An idle table's last version may be cleaned up as soon as the next
     * append is committed.
     */
    private Collection<FragmentMetadata> appendedSinceMark(Snapshot after) throws IOException {
        int known = lastSeen.fragmentsAtStartOf(after);
        try (Transaction transaction = after.transaction()) {
            Operation operation = transaction == null ? null : transaction.operation();
            List<FragmentMetadata> added =
                    after.fragments().values().stream().skip(Math.max(0, known)).toList();
            List<FragmentMetadata> appended = List.of();
            if (operation instanceof Append append) {
                appended = append.fragments();
            } else if (operation instanceof Update update && update.updatedFragments().isEmpty()) {
                appended = update.newFragments();
            }
            if (known < 0 || operation instanceof Restore || added.size() != appended.size()) {
                throw cleanedUpError(lastSeen.version());
            }
            return added;
        }
    }

    private void refuseRestore(Snapshot after) throws IOException {
        try (Transaction transaction = after.fragments().isEmpty() ? null : after.transaction()) {
            if (transaction != null && transaction.operation() instanceof Restore restore) {
                throw noAppendError(after, restore);
            }
        }
    }

    /** An update of only some columns keeps its rows in place, and gives them a new file. */
    private void refuseChangedValues(Snapshot before, Snapshot after) throws IOException {
        // A filter may use columns that are not read.
        List<String> columns =
                scan.filter() == null
                        ? scan.columns().getFieldNames()
                        : before.schema().getFields().stream()
                                .map(Field::getName)
                                .filter(this::isReadOrFiltered)
                                .toList();
        for (String column : columns) {
            if (before.storedColumns().idOf(column) != after.storedColumns().idOf(column)) {
                throw changedColumnError(after, "dropped, renamed or replaced", column);
            }
        }
        for (FragmentMetadata now : after.fragments().values()) {
            FragmentMetadata old = before.fragments().get(now.getId());
            if (old == null || old.getFiles().equals(now.getFiles())) {
                continue;
            }
            for (String column : columns) {
                LanceField field = after.storedColumns().byName().get(column);
                if (field != null
                        && !StoredColumns.filesOf(old, field)
                                .equals(StoredColumns.filesOf(now, field))) {
                    throw changedColumnError(after, "rewrote", column);
                }
            }
        }
    }

    private boolean isReadOrFiltered(String column) {
        return scan.columns().getFieldIndex(column) >= 0
                || Pattern.compile(
                                "(?<!\\w)" + Pattern.quote(column) + "(?!\\w)",
                                Pattern.CASE_INSENSITIVE)
                        .matcher(requireNonNull(scan.filter()))
                        .find();
    }

    private static long rows(List<FragmentMetadata> fragments) {
        return fragments.stream().mapToLong(FragmentMetadata::getNumRows).sum();
    }

    private static void addSplits(
            Snapshot snapshot,
            Collection<FragmentMetadata> fragments,
            RowKind kind,
            List<FragmentSplit> splits) {
        fragments.forEach(
                fragment -> splits.add(FragmentSplit.of(snapshot.version(), fragment, kind)));
    }

    private IOException replacedError() {
        return cannotFollow("it was replaced by another dataset");
    }

    private IOException cleanedUpError(long version) {
        return cannotFollow("version " + version + " has been cleaned up, so rows might be missed");
    }

    private IOException changedColumnError(Snapshot after, String change, String column) {
        return cannotFollow(
                "version " + after.version() + " " + change + " the column '" + column + "'");
    }

    private IOException noAppendError(Snapshot after, Operation operation) {
        return cannotFollow(
                "version "
                        + after.version()
                        + " is no append but an operation of the kind "
                        + operation.name()
                        + ", which only a table with a primary key can follow");
    }

    private IOException cannotFollow(String reason) {
        return new IOException("Cannot follow " + location + ": " + reason + ".");
    }
}
