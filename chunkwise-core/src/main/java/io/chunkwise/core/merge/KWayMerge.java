package io.chunkwise.core.merge;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.IOUtils;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Merges any number of sorted runs while at most a fixed number are open. Surplus runs are first
 * merged into scratch files, in as many passes as it takes. Equal keys keep the order of their
 * runs.
 */
@Internal
public final class KWayMerge<C extends Cursor> implements Closeable {

    private final @Nullable Comparator<? super C> order;
    private final int fanIn;
    private final SpillFolder folder;
    private final SpillFormat<C> format;
    private final List<Path> scratchFiles = new ArrayList<>();

    /** How a merged run is kept in a scratch file. */
    public interface SpillFormat<C extends Cursor> {

        /** Writes all the records. The caller closes the tree. */
        void write(LoserTree<C> records, Path file) throws IOException;

        C read(Path file) throws IOException;
    }

    /**
     * @param order as for {@link LoserTree}
     * @param fanIn the most runs that are open at once
     */
    public KWayMerge(
            @Nullable Comparator<? super C> order,
            int fanIn,
            SpillFolder folder,
            SpillFormat<C> format) {
        checkArgument(fanIn >= 2, "A merge needs a fan-in of at least 2, but has %s.", fanIn);
        this.order = order;
        this.fanIn = fanIn;
        this.folder = folder;
        this.format = format;
    }

    /**
     * Runs all passes but the last, and returns the tree that does the last pass. Close the tree,
     * and then this merge.
     */
    public LoserTree<C> open(List<? extends Cursor.Opener<C>> runs) throws IOException {
        List<Cursor.Opener<C>> pending = new ArrayList<>(runs);
        while (pending.size() > fanIn) {
            pending = pass(pending);
        }
        return openAll(pending);
    }

    /** Deletes the scratch files that are left. */
    @Override
    public void close() throws IOException {
        for (Path file : scratchFiles) {
            Files.deleteIfExists(file);
        }
        scratchFiles.clear();
    }

    /** Merges neighbours, and stops as soon as one more merge can take what is left. */
    private List<Cursor.Opener<C>> pass(List<Cursor.Opener<C>> runs) throws IOException {
        List<Cursor.Opener<C>> merged = new ArrayList<>();
        int surplus = runs.size() - fanIn;
        int done = 0;
        while (surplus > 0 && runs.size() - done > 1) {
            int count = Math.min(Math.min(fanIn, surplus + 1), runs.size() - done);
            merged.add(spill(runs.subList(done, done + count)));
            done += count;
            surplus -= count - 1;
        }
        merged.addAll(runs.subList(done, runs.size()));
        return merged;
    }

    private Cursor.Opener<C> spill(List<Cursor.Opener<C>> runs) throws IOException {
        Path file = folder.newFile();
        scratchFiles.add(file);
        try (LoserTree<C> records = openAll(runs)) {
            format.write(records, file);
        }
        for (Cursor.Opener<C> run : runs) {
            if (run instanceof SpilledRun<C> consumed) {
                Files.delete(consumed.file());
            }
        }
        return new SpilledRun<>(file, format);
    }

    private LoserTree<C> openAll(List<Cursor.Opener<C>> runs) throws IOException {
        List<C> cursors = new ArrayList<>();
        try {
            for (Cursor.Opener<C> run : runs) {
                cursors.add(run.open());
            }
        } catch (IOException | RuntimeException e) {
            IOUtils.closeAllQuietly(cursors);
            throw e;
        }
        return new LoserTree<>(cursors, order);
    }

    private record SpilledRun<C extends Cursor>(Path file, SpillFormat<C> format)
            implements Cursor.Opener<C> {
        @Override
        public C open() throws IOException {
            return format.read(file);
        }
    }
}
