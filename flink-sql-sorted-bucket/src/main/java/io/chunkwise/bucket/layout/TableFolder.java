package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.parquet.ParquetFile;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The files below a table's path. A data file is written to a hidden folder, moved into sight by
 * its commit, and hidden again for a while once it is replaced. Readers find it in all three.
 */
@Internal
public final class TableFolder {

    private static final String STAGED = "_chunkwise/staged";
    private static final String REPLACED = "_chunkwise/replaced";
    private static final int MAX_RECORD_BYTES = 256 << 20;
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Path root;
    private final Storage storage = new Storage();

    public TableFolder(Path root) {
        this.root = root;
    }

    public Path root() {
        return root;
    }

    public Path path(String name) throws IOException {
        return Storage.child(root, name);
    }

    /** Where a file lies until it is committed. */
    public Path staged(String name) throws IOException {
        return Storage.child(stagedFolder(), hiddenName(name));
    }

    public ParquetFile open(DataFile file, LongAdder bytesRead) throws IOException {
        Path visible = path(file.name());
        // After the usual place, in the order of a file's life, so that a move cannot hide it.
        for (Path place : List.of(visible, staged(file.name()), visible, replaced(file.name()))) {
            FSDataInputStream in = storage.open(place);
            if (in != null) {
                return new ParquetFile(visible.toString(), in, file.length(), bytesRead);
            }
        }
        throw new FileNotFoundException(visible + ": the file was deleted after the query started");
    }

    public FSDataOutputStream create(Path file) throws IOException {
        return root.getFileSystem().create(file, FileSystem.WriteMode.NO_OVERWRITE);
    }

    /** Remote file systems are durable once a stream is closed, but a local disk is not. */
    public void makeDurable(FSDataOutputStream out) throws IOException {
        if (!Storage.isRemote(root)) {
            out.sync();
        }
    }

    public void delete(Path file) throws IOException {
        if (!root.getFileSystem().delete(file, false) && exists(file)) {
            throw new IOException(file + ": cannot be deleted");
        }
    }

    /** Spark's rule. */
    public static boolean isHidden(String name) {
        return (name.startsWith("_") && !name.contains("="))
                || name.startsWith(".")
                || name.endsWith("._COPYING_");
    }

    /** What a file is called while it is staged or replaced. */
    static String hiddenName(String name) {
        return UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString();
    }

    Path stagedFolder() throws IOException {
        return path(STAGED);
    }

    Path replaced(String name) throws IOException {
        return Storage.child(path(REPLACED), hiddenName(name));
    }

    boolean exists(Path file) throws IOException {
        return storage.status(file) != null;
    }

    /** A folder's entries; none if it does not exist. */
    List<FileStatus> list(Path folder) throws IOException {
        return exists(folder) ? storage.list(folder) : List.of();
    }

    /** The visible files by name. A commit that runs meanwhile may show in part. */
    NavigableMap<String, DataFile> walk() throws IOException {
        NavigableMap<String, DataFile> files = new TreeMap<>();
        walk(root, "", files);
        return files;
    }

    /** Does nothing if the file has gone, so that it can be repeated. */
    void move(Path from, Path to) throws IOException {
        FileSystem fileSystem = root.getFileSystem();
        try {
            fileSystem.mkdirs(to.getParent());
            if (!fileSystem.rename(from, to)) {
                throw new IOException(from + ": cannot be moved to " + to);
            }
        } catch (IOException e) {
            if (exists(from)) {
                throw e;
            }
        }
    }

    static ObjectNode newRecord(int version) {
        return JSON.createObjectNode().put("version", version);
    }

    /** One of our JSON files, or null if it does not exist. */
    @Nullable JsonNode readRecord(Path file, int newestVersion) throws IOException {
        JsonNode record;
        try (Bytes bytes = storage.readWhole(file, 8 << 10, MAX_RECORD_BYTES)) {
            if (bytes == null) {
                return null;
            }
            record = JSON.readTree(bytes.stream());
        } catch (JacksonException e) {
            throw new IOException(file + ": the file is corrupt: " + e.getOriginalMessage(), e);
        }
        int version = record.path("version").asInt();
        if (version < 1 || version > newestVersion) {
            throw new IOException(
                    file
                            + ": the file has version "
                            + version
                            + ", but this release of Chunkwise reads versions up to "
                            + newestVersion);
        }
        return record;
    }

    /** Makes a record appear whole, unless the file exists. Says whether it did. */
    boolean publish(Path file, JsonNode record) throws IOException {
        Path draft = Storage.child(stagedFolder(), UUID.randomUUID().toString());
        try {
            try (FSDataOutputStream out = create(draft)) {
                out.write(JSON.writerWithDefaultPrettyPrinter().writeValueAsBytes(record));
                makeDurable(out);
            }
            root.getFileSystem().mkdirs(file.getParent());
            if (!Storage.isRemote(root)) {
                // A local rename would replace another job's file.
                Files.createLink(
                        new File(file.getPath()).toPath(), new File(draft.getPath()).toPath());
                return true;
            }
            if (!exists(file) && root.getFileSystem().rename(draft, file)) {
                return true;
            }
            if (!exists(file)) {
                throw new IOException(file + ": cannot be written");
            }
            return false;
        } catch (FileAlreadyExistsException e) {
            return false;
        } finally {
            delete(draft);
        }
    }

    private void walk(Path folder, String prefix, Map<String, DataFile> files) throws IOException {
        for (FileStatus entry : list(folder)) {
            String name = entry.getPath().getName();
            if (isHidden(name)) {
                continue;
            }
            if (entry.isDir()) {
                walk(entry.getPath(), prefix + name + "/", files);
            } else {
                files.put(prefix + name, new DataFile(prefix + name, entry.getLen()));
            }
        }
    }
}
