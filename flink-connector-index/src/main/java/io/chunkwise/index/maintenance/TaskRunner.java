package io.chunkwise.index.maintenance;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.KeyType;
import io.chunkwise.index.btree.RowMapping;
import io.chunkwise.index.btree.Segment;
import io.chunkwise.index.btree.SegmentFile;
import io.chunkwise.index.btree.SegmentMaker;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.compaction.Compaction;
import org.lance.compaction.CompactionOptions;
import org.lance.compaction.CompactionTask;
import org.lance.compaction.RewriteResult;
import org.lance.compaction.TaskData;
import org.lance.index.Index;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

import static org.apache.flink.util.Preconditions.checkState;

/** Runs tasks, one at a time, under one budget. */
final class TaskRunner implements Closeable {

    /** The sorts of four slots must fit in one heap. */
    private static final int HEAP_SHARES = 4;

    private static final Logger LOG = LoggerFactory.getLogger(TaskRunner.class);

    private final LanceLocation location;
    private final ByteBudget budget;
    private final SpillFolder spills;
    private final int pageRows;
    private final Runnable onRead;

    /**
     * @param onRead runs, on any thread, for each request to storage
     */
    TaskRunner(
            LanceLocation location,
            ByteBudget budget,
            SpillFolder spills,
            int pageRows,
            Runnable onRead) {
        this.location = location;
        this.budget = budget;
        this.spills = spills;
        this.pageRows = pageRows;
        this.onRead = onRead;
    }

    static ByteBudget newBudget(MaintenanceScope scope) {
        return new ByteBudget(
                Math.min(scope.budgetBytes(), Runtime.getRuntime().maxMemory() / HEAP_SHARES));
    }

    /** Returns a line that says what was done, or null if the task turned out to be outdated. */
    @Nullable String run(MaintenanceTask task) throws IOException, InterruptedException {
        try (Snapshot snapshot = location.latest()) {
            String report =
                    switch (task.kind()) {
                        case BUILD -> build(snapshot, task);
                        case MERGE -> merge(snapshot, task);
                        case COMPACT -> compact(snapshot, task);
                    };
            LOG.debug("{}: {}", location, report == null ? "outdated " + task.kind() : report);
            return report;
        }
    }

    @Override
    public void close() throws IOException {
        spills.close();
    }

    private @Nullable String build(Snapshot snapshot, MaintenanceTask task)
            throws IOException, InterruptedException {
        BTree tree = BTree.of(snapshot, task.column());
        List<Integer> fragments =
                tree.unindexed().stream().filter(Set.copyOf(task.fragments())::contains).toList();
        boolean done =
                !fragments.isEmpty()
                        && addSegment(
                                snapshot,
                                tree,
                                fragments,
                                Set.of(),
                                folder ->
                                        maker(tree)
                                                .build(
                                                        snapshot,
                                                        tree.column(),
                                                        fragments,
                                                        onRead,
                                                        folder));
        return done
                ? report("%s: indexed %,d rows", tree.name(), snapshot.rowCount(fragments))
                : null;
    }

    private @Nullable String merge(Snapshot snapshot, MaintenanceTask task)
            throws IOException, InterruptedException {
        BTree tree = BTree.of(snapshot, task.column());
        List<SegmentMaker.Input> inputs = new ArrayList<>();
        List<Integer> fragments = new ArrayList<>();
        for (Segment segment : tree.segments()) {
            if (task.segments().contains(segment.id())) {
                inputs.add(
                        new SegmentMaker.Input(
                                segment.id(), new RowMapping(snapshot, segment.fragments())));
                fragments.addAll(segment.fragments());
            }
        }
        boolean done =
                inputs.size() == task.segments().size()
                        && !fragments.isEmpty()
                        && addMerged(snapshot, tree, fragments, inputs);
        return done
                ? report(
                        "%s: merged %d segments of %,d rows",
                        tree.name(), inputs.size(), snapshot.rowCount(fragments))
                : null;
    }

    /**
     * The compacted fragment gets its id only at the commit, so the remap is a second commit. In
     * between, and after a failure, it is just a fragment that is not indexed yet.
     */
    private @Nullable String compact(Snapshot snapshot, MaintenanceTask task)
            throws IOException, InterruptedException {
        if (!snapshot.fragments().keySet().containsAll(task.fragments())) {
            return null;
        }
        List<Index> covering =
                BTree.indexesOf(snapshot).stream()
                        .filter(
                                index ->
                                        !Collections.disjoint(
                                                index.fragments().orElse(task.fragments()),
                                                task.fragments()))
                        .toList();
        if (!covering.stream()
                .allMatch(
                        index ->
                                Set.copyOf(index.fragments().orElse(List.of()))
                                        .containsAll(task.fragments()))) {
            return null;
        }
        Map<UUID, BTree> remappable = remappable(snapshot, covering);
        List<FragmentMetadata> originals =
                task.fragments().stream().map(snapshot.fragments()::get).toList();
        CompactionOptions options =
                CompactionOptions.builder().withTargetRowsPerFragment(Integer.MAX_VALUE).build();
        RewriteResult result =
                snapshot.call(
                        "compact",
                        new CompactionTask(new TaskData(originals), snapshot.version(), options)
                                ::execute);
        String report =
                report(
                        "compacted %d fragments of %,d rows",
                        originals.size(), snapshot.rowCount(task.fragments()));
        if (remappable.size() < covering.size()) {
            return commitThroughLance(snapshot.version(), result, options) ? report : null;
        }
        OptionalLong version = Publisher.publish(location, Publisher.rewrite(result));
        if (version.isEmpty()) {
            return null;
        }
        try (Snapshot after = location.at(version.getAsLong())) {
            for (Map.Entry<UUID, BTree> segment : remappable.entrySet()) {
                remap(
                        snapshot,
                        after,
                        segment.getValue(),
                        segment.getKey(),
                        task.fragments(),
                        result);
            }
        }
        return report;
    }

    /** Only Lance can remap its other kinds of index, such as those of vectors. */
    private boolean commitThroughLance(
            long version, RewriteResult result, CompactionOptions options) throws IOException {
        try (Snapshot read = location.at(version)) {
            read.call(
                    "commit to",
                    dataset -> Compaction.commitCompaction(dataset, List.of(result), options));
            return true;
        } catch (IOException e) {
            if (Publisher.isConflict(e)) {
                return false;
            }
            throw e;
        }
    }

    private static Map<UUID, BTree> remappable(Snapshot snapshot, List<Index> indexes)
            throws IOException {
        Map<UUID, BTree> trees = new LinkedHashMap<>();
        for (Map.Entry<String, Integer> column :
                indexes.isEmpty()
                        ? Set.<Map.Entry<String, Integer>>of()
                        : BTree.fieldIds(snapshot).entrySet()) {
            for (Index index : indexes) {
                if (BTree.isBTree(index)
                        && index.fields().equals(List.of(column.getValue()))
                        && KeyType.of(snapshot.field(column.getKey()).getType()) != null) {
                    BTree tree = BTree.of(snapshot, column.getKey());
                    if (tree.name().equals(index.name())) {
                        // Refuses an unreadable segment before the dataset is changed.
                        SegmentFile.store(snapshot.location(), tree.keys(), () -> {})
                                .open(index.uuid())
                                .close();
                        trees.put(index.uuid(), tree);
                    }
                }
            }
        }
        return trees;
    }

    private void remap(
            Snapshot before,
            Snapshot after,
            BTree tree,
            UUID id,
            List<Integer> compacted,
            RewriteResult result)
            throws IOException, InterruptedException {
        checkState(result.getNewFragments().size() == 1, "A compaction must write one fragment.");
        String file = Snapshot.firstFile(result.getNewFragments().get(0));
        int target =
                after.fragments().values().stream()
                        .filter(fragment -> Snapshot.firstFile(fragment).equals(file))
                        .findFirst()
                        .orElseThrow()
                        .getId();
        List<Integer> covered =
                tree.segments().stream()
                        .filter(segment -> segment.id().equals(id))
                        .findFirst()
                        .orElseThrow()
                        .fragments();
        List<Integer> fragments = new ArrayList<>(covered);
        fragments.removeAll(Set.copyOf(compacted));
        for (int fragment : fragments) {
            FragmentMetadata now = after.fragments().get(fragment);
            if (now == null || !now.getFiles().equals(before.fragment(fragment).getFiles())) {
                return;
            }
        }
        fragments.add(target);
        addMerged(
                after,
                tree,
                fragments,
                List.of(
                        new SegmentMaker.Input(
                                id, new RowMapping(before, covered, compacted, target))));
    }

    private boolean addMerged(
            Snapshot snapshot, BTree tree, List<Integer> fragments, List<SegmentMaker.Input> inputs)
            throws IOException, InterruptedException {
        Set<UUID> replaced =
                inputs.stream().map(SegmentMaker.Input::segment).collect(Collectors.toSet());
        return addSegment(
                snapshot,
                tree,
                fragments,
                replaced,
                folder ->
                        maker(tree)
                                .merge(
                                        SegmentFile.store(location, tree.keys(), onRead),
                                        inputs,
                                        folder));
    }

    @FunctionalInterface
    private interface Making {
        long into(LanceLocation folder) throws IOException, InterruptedException;
    }

    private boolean addSegment(
            Snapshot snapshot,
            BTree tree,
            List<Integer> fragments,
            Set<UUID> replaced,
            Making making)
            throws IOException, InterruptedException {
        UUID id = UUID.randomUUID();
        LanceLocation folder = Segment.folder(location, id);
        try {
            long entries = making.into(folder);
            if (entries < snapshot.rowCount(fragments)) {
                throw new IOException(
                        report(
                                "The index '%s' of %s is corrupt: it has %d entries for %d rows.",
                                tree.name(), location, entries, snapshot.rowCount(fragments)));
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            discard(folder);
            throw e;
        }
        // A commit that fails may have happened all the same, so its files are left to a cleanup.
        boolean published =
                Publisher.publish(
                                location,
                                Publisher.segment(
                                        snapshot,
                                        tree.column(),
                                        id,
                                        Set.copyOf(fragments),
                                        replaced))
                        .isPresent();
        if (!published) {
            discard(folder);
        }
        return published;
    }

    private SegmentMaker maker(BTree tree) {
        return new SegmentMaker(tree.keys(), pageRows, budget, spills);
    }

    private static void discard(LanceLocation folder) {
        try {
            folder.delete();
        } catch (IOException e) {
            LOG.debug("The unused segment {} is left to a cleanup.", folder, e);
        }
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static String report(String format, Object... arguments) {
        return String.format(Locale.ROOT, format, arguments);
    }
}
