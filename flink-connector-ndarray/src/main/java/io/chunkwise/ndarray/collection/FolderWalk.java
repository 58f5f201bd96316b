package io.chunkwise.ndarray.collection;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.Datasets;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.PathMatcher;
import java.nio.file.Paths;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Lists the files and stores that a glob matches, descending only where it can match. */
final class FolderWalk {

    private static final String ANY_DEPTH = "**";

    /** Unfinished downloads, and GDAL's overviews and masks, which look like data inside. */
    static final Pattern PASSED_OVER =
            Pattern.compile("(?is)[._].*|.*\\.(part|partial|tmp|crdownload|ovr|msk)");

    private final Storage storage;
    private final List<String> segments;
    private final List<PathMatcher> matchers;
    private final Map<String, DataFile> found = new TreeMap<>();

    /**
     * @param segments the parts of the glob between slashes. Everything below a folder that matches
     *     them all is listed.
     */
    FolderWalk(Storage storage, List<String> segments) {
        this.storage = storage;
        this.segments = segments;
        this.matchers =
                segments.stream()
                        .map(segment -> FileSystems.getDefault().getPathMatcher("glob:" + segment))
                        .toList();
    }

    /**
     * Whether a folder is a Zarr store. The ending {@code .zarr} is enough, so that a store which
     * has lost its metadata is an error.
     */
    static boolean isStore(Path folder, List<FileStatus> entries) {
        return folder.getName().endsWith(".zarr") || Datasets.isZarrStore(entries);
    }

    /** The matching files and stores, by their paths relative to the folder. */
    Map<String, DataFile> walk(Path folder, List<FileStatus> entries) throws IOException {
        BitSet start = new BitSet();
        addSegment(start, 0);
        visit(folder, entries, "", start);
        return found;
    }

    /**
     * @param next the indexes of the segments that the entries' names may match
     */
    private void visit(Path folder, List<FileStatus> entries, String prefix, BitSet next)
            throws IOException {
        for (FileStatus entry : entries) {
            String name = entry.getPath().getName();
            BitSet after = segmentsAfter(next, name);
            if (after.isEmpty()) {
                continue;
            }
            Path path = Storage.child(folder, name);
            boolean matched = after.get(segments.size());
            if (entry.isDir()) {
                List<FileStatus> below = storage.list(path);
                if (!isStore(path, below)) {
                    visit(path, below, prefix + name + "/", after);
                } else if (matched) {
                    found.put(prefix + name, DataFile.unsized(path));
                }
            } else if (matched) {
                found.put(
                        prefix + name,
                        new DataFile(path, entry.getLen(), entry.getModificationTime(), ""));
            }
        }
    }

    private BitSet segmentsAfter(BitSet next, String name) {
        boolean passedOver = PASSED_OVER.matcher(name).matches();
        BitSet after = new BitSet();
        for (int at = next.nextSetBit(0); at >= 0; at = next.nextSetBit(at + 1)) {
            if (at == segments.size() || segments.get(at).equals(ANY_DEPTH)) {
                if (!passedOver) {
                    addSegment(after, at);
                }
            } else if ((!passedOver || PASSED_OVER.matcher(segments.get(at)).matches())
                    && matchers.get(at).matches(Paths.get(name))) {
                addSegment(after, at + 1);
            }
        }
        return after;
    }

    private void addSegment(BitSet reached, int segment) {
        reached.set(segment);
        if (segment < segments.size() && segments.get(segment).equals(ANY_DEPTH)) {
            addSegment(reached, segment + 1);
        }
    }
}
