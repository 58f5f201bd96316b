package io.chunkwise.core.merge;

import io.chunkwise.core.memory.ByteBudget;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;

/** The sorted runs that a sort could not keep in memory, and their merge. */
final class SpilledRuns<C extends Cursor> implements Closeable {

    private static final int MAX_FAN_IN = 64;

    private final SpillFolder folder;
    private final KWayMerge.SpillFormat<C> format;
    private final List<Path> files = new ArrayList<>();
    private final Deque<Closeable> mergeResources = new ArrayDeque<>();

    SpilledRuns(SpillFolder folder, KWayMerge.SpillFormat<C> format) {
        this.folder = folder;
        this.format = format;
    }

    boolean isEmpty() {
        return files.isEmpty();
    }

    void add(LoserTree<C> run) throws IOException {
        Path file = folder.newFile();
        files.add(file);
        format.write(run, file);
    }

    /**
     * Merges with up to half the budget. The result is valid until this is closed.
     *
     * @param order as for {@link LoserTree}
     * @param runBytes the memory that the cursor of one run holds
     */
    LoserTree<C> merge(@Nullable Comparator<? super C> order, ByteBudget budget, long runBytes)
            throws IOException {
        int fanIn = (int) Math.max(2, Math.min(MAX_FAN_IN, budget.size() / 2 / runBytes));
        mergeResources.push(budget.reserve(Math.min(fanIn, files.size()) * runBytes)::close);
        KWayMerge<C> merge = new KWayMerge<>(order, fanIn, folder, format);
        mergeResources.push(merge);
        LoserTree<C> records =
                merge.open(
                        files.stream()
                                .<Cursor.Opener<C>>map(file -> () -> format.read(file))
                                .toList());
        mergeResources.push(records);
        return records;
    }

    @Override
    public void close() throws IOException {
        LoserTree.closeAll(List.copyOf(mergeResources));
        mergeResources.clear();
        for (Path file : files) {
            Files.deleteIfExists(file);
        }
        files.clear();
    }
}
