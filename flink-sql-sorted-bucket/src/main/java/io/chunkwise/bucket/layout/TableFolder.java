package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.parquet.ParquetFile;
import io.chunkwise.core.io.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The files below a table's path. A data file is written to a hidden folder, moved to its visible
 * name by its commit, and hidden again for a while once it is replaced. Readers find the file in
 * any of the three places.
 */
@Internal
public final class TableFolder {

    static final String WORK_FOLDER = "_chunkwise";

    /**
     * Holds replaced files. Each subfolder is named after the time, in milliseconds since 1970,
     * from which its files may be deleted.
     */
    static final String REPLACED = WORK_FOLDER + "/replaced";

    private final Path root;
    private final Storage storage = new Storage();

    public TableFolder(Path root) {
        this.root = root;
    }

    /** Whether Spark passes over a file or folder of this name. */
    public static boolean isHidden(String name) {
        return (name.startsWith("_") && !name.contains("="))
                || name.startsWith(".")
                || name.endsWith("._COPYING_");
    }

    /** What a file is called while it is staged or replaced. */
    public static String hiddenName(String name) {
        return UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString();
    }

    /** Where a file lies until it is committed. */
    public static String stagedKey(String name) {
        return WORK_FOLDER + "/staged/" + hiddenName(name);
    }

    /** Where a file lies once it is replaced. */
    public static String replacedKey(String name, long keepUntil) {
        return REPLACED + "/" + keepUntil + "/" + hiddenName(name);
    }

    public Path root() {
        return root;
    }

    public Path path(String name) throws IOException {
        return Storage.child(root, name);
    }

    /** Opens a committed file, which stays readable when a later commit replaces it. */
    public ParquetFile open(BucketFile file, LongAdder bytesRead) throws IOException {
        return new ParquetFile(
                path(file.name()).toString(), () -> locate(file), file.length(), bytesRead);
    }

    private FSDataInputStream locate(BucketFile file) throws IOException {
        Path visible = path(file.name());
        // Most files are under their visible names. Otherwise the places are tried in the order in
        // which commits move a file, so that a move between two attempts cannot hide it.
        FSDataInputStream in = openFirst(List.of(visible, path(stagedKey(file.name())), visible));
        if (in == null) {
            List<Path> places =
                    new ArrayList<>(List.of(path(REPLACED + "/" + hiddenName(file.name()))));
            for (FileStatus entry : list(path(REPLACED))) {
                if (entry.isDir()) {
                    places.add(Storage.child(entry.getPath(), hiddenName(file.name())));
                }
            }
            in = openFirst(places);
        }
        if (in == null) {
            throw new FileNotFoundException(
                    visible
                            + ": the file was deleted after the query started. If a sink replaced it, raise that sink's 'sink.retention'");
        }
        return in;
    }

    /** The visible files of one partition. A commit that is under way may show in part. */
    public List<BucketFile> filesOf(String partition) throws IOException {
        NavigableMap<String, BucketFile> files = new TreeMap<>();
        walk(
                partition.isEmpty() ? root : path(partition.substring(0, partition.length() - 1)),
                partition,
                files);
        return List.copyOf(files.values());
    }

    /** The visible files by name. A commit that is under way may show in part. */
    NavigableMap<String, BucketFile> walk() throws IOException {
        NavigableMap<String, BucketFile> files = new TreeMap<>();
        walk(root, "", files);
        return files;
    }

    private @Nullable FSDataInputStream openFirst(List<Path> places) throws IOException {
        for (Path place : places) {
            FSDataInputStream in = storage.open(place);
            if (in != null) {
                return in;
            }
        }
        return null;
    }

    /** A folder's entries; none if it does not exist. */
    private List<FileStatus> list(Path folder) throws IOException {
        return storage.status(folder) != null ? storage.list(folder) : List.of();
    }

    private void walk(Path folder, String prefix, Map<String, BucketFile> files)
            throws IOException {
        for (FileStatus entry : list(folder)) {
            String name = entry.getPath().getName();
            if (isHidden(name)) {
                continue;
            }
            if (entry.isDir()) {
                walk(entry.getPath(), prefix + name + "/", files);
            } else {
                files.put(prefix + name, new BucketFile(prefix + name, entry.getLen()));
            }
        }
    }
}
