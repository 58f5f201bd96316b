package io.chunkwise.ndarray.collection;

import io.chunkwise.core.io.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Where a table's data is: a file, a store, a folder or a glob.
 *
 * @param pattern a {@link PathPattern}, or empty
 */
@Internal
public record Location(Path path, String pattern) implements Serializable {

    private static final Pattern WILDCARD = Pattern.compile("[*?\\[{]");

    /** Whether a walk leaves out a file or folder of this name. */
    public static boolean passesOver(String name) {
        return FolderWalk.PASSED_OVER.matcher(name).matches();
    }

    /** The columns that the pattern adds. */
    public List<String> captures() {
        return new PathPattern(pattern).columns();
    }

    /**
     * The entries that exist at this moment, in order of path. No file is opened, so some may turn
     * out to hold no data.
     */
    public List<Entry> list(Storage storage) throws IOException {
        if (!Storage.hasFolders(path)) {
            return single(DataFile.unsized(path));
        }
        // A path that exists is taken literally, even if it has wildcard characters.
        Path base = path;
        Deque<String> glob = new ArrayDeque<>();
        FileStatus status;
        while ((status = storage.status(base)) == null && WILDCARD.matcher(base.getPath()).find()) {
            glob.addFirst(base.getName());
            base = base.getParent();
        }
        if (status == null || (!status.isDir() && !glob.isEmpty())) {
            throw new FileNotFoundException(path + ": no such file or folder");
        }
        if (!status.isDir()) {
            return single(new DataFile(path, status.getLen(), status.getModificationTime(), ""));
        }
        // Listing a bare array would list its chunks.
        if (glob.isEmpty() && pattern.isEmpty() && hasZarrMetadata(storage)) {
            return single(DataFile.unsized(path));
        }
        List<FileStatus> entries = storage.list(base);
        if (glob.isEmpty() && pattern.isEmpty() && FolderWalk.isStore(base, entries)) {
            return single(DataFile.unsized(path));
        }
        return entries(new FolderWalk(storage, List.copyOf(glob)).walk(base, entries));
    }

    /** The error for a path under which no dataset was found. */
    public IOException noDatasetsError() {
        return new FileNotFoundException(
                path
                        + ": no Zarr store, NetCDF, GeoTIFF, GRIB or atlas file is there"
                        + (pattern.isEmpty() ? "" : " that matches '" + pattern + "'"));
    }

    private boolean hasZarrMetadata(Storage storage) throws IOException {
        for (String name : List.of("zarr.json", ".zgroup", ".zarray")) {
            if (storage.status(Storage.child(path, name)) != null) {
                return true;
            }
        }
        return false;
    }

    private List<Entry> single(DataFile file) {
        if (!pattern.isEmpty()) {
            throw new ValidationException(path + ": 'path.pattern' needs a folder or a glob.");
        }
        return List.of(new Entry(List.of(file), Map.of(), /* inCollection= */ false));
    }

    private List<Entry> entries(Map<String, DataFile> files) {
        PathPattern compiled = new PathPattern(pattern.isEmpty() ? "**/*" : pattern);
        List<Entry> entries = new ArrayList<>();
        Map<Map<String, String>, List<DataFile>> joined = new LinkedHashMap<>();
        files.forEach(
                (relative, file) -> {
                    Map<String, String> captures = compiled.match(relative);
                    if (captures == null) {
                        return;
                    }
                    String variable = captures.remove(PathPattern.VARIABLE);
                    if (variable == null) {
                        entries.add(
                                new Entry(
                                        List.of(file),
                                        captures.isEmpty() ? Map.of() : captures,
                                        /* inCollection= */ true));
                    } else {
                        joined.computeIfAbsent(captures, absent -> new ArrayList<>())
                                .add(
                                        new DataFile(
                                                file.path(),
                                                file.length(),
                                                file.modified(),
                                                variable));
                    }
                });
        joined.forEach(
                (captures, group) ->
                        entries.add(
                                new Entry(List.copyOf(group), captures, /* inCollection= */ true)));
        return entries;
    }
}
