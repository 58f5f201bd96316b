package io.chunkwise.bucket.layout;

import io.chunkwise.core.io.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.function.SupplierWithException;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes the many moves of a commit one step for readers.
 *
 * <p>A commit counts from the moment that its numbered entry exists. Its files are moved after
 * that, by its own job or else by the next to commit, and then it is marked as done. So only the
 * last entry can be unfinished, and a listing is put right by applying the entries that were not
 * done when it began. The listing stays the truth otherwise, because Spark knows no log.
 */
@Internal
public final class CommitLog {

    private static final String FOLDER = "_chunkwise/log";

    /** Copies of the entries that swept files, which are never forgotten. */
    private static final String SWEEPS = "_chunkwise/swept";

    private static final String ENTRY = ".json";
    private static final String DONE = ".done";
    private static final Pattern NAME = Pattern.compile("(\\d{18})(\\.json|\\.done)");
    private static final int LISTING_ATTEMPTS = 10;

    private final TableFolder folder;

    /** The entries that exist, of which there are none if {@code last} is 0. */
    record Span(long first, long last, boolean done) {}

    public CommitLog(TableFolder folder) {
        this.folder = folder;
    }

    /** The table's files at one moment, by name. */
    public List<DataFile> files() throws IOException {
        List<DataFile> files = retrying(this::listOnce);
        for (DataFile file : files) {
            if (file.refusal() != null) {
                throw new IOException(folder.path(file.name()) + ": " + file.refusal());
            }
        }
        return files;
    }

    Span span() throws IOException {
        long first = Long.MAX_VALUE;
        long last = 0;
        long lastDone = 0;
        for (FileStatus file : retrying(() -> folder.list(folder.path(FOLDER)))) {
            Matcher name = NAME.matcher(file.getPath().getName());
            if (name.matches()) {
                long number = Long.parseLong(name.group(1));
                last = Math.max(last, number);
                if (name.group(2).equals(DONE)) {
                    lastDone = Math.max(lastDone, number);
                } else {
                    first = Math.min(first, number);
                }
            }
        }
        return new Span(last == 0 ? 1 : first, last, lastDone == last);
    }

    LogEntry read(long number) throws IOException {
        return LogEntry.read(folder, path(number, ENTRY));
    }

    /** Commits, unless another job has taken the number. */
    boolean append(long number, LogEntry entry) throws IOException {
        return folder.publish(path(number, ENTRY), entry.toJson());
    }

    /** Moves a commit's files. Any job may do so, at any time and more than once. */
    void finish(long number, LogEntry entry) throws IOException {
        for (DataFile file : entry.added()) {
            folder.move(folder.staged(file.name()), folder.path(file.name()));
        }
        for (String name : entry.removed()) {
            Path file = folder.path(name);
            folder.move(file, folder.replaced(name));
            folder.delete(Storage.child(file.getParent(), "." + file.getName() + ".crc"));
        }
        if (!entry.swept().isEmpty()) {
            folder.publish(folder.path(SWEEPS + "/" + number + ENTRY), entry.toJson());
            for (String hiddenName : entry.swept()) {
                folder.delete(Storage.child(folder.stagedFolder(), hiddenName));
            }
        }
        try (FSDataOutputStream out =
                folder.root()
                        .getFileSystem()
                        .create(path(number, DONE), FileSystem.WriteMode.OVERWRITE)) {
            // Flink's native S3 plugin cannot delete an empty file.
            out.write('\n');
        }
    }

    /** Whether a commit has deleted this staged file as abandoned. */
    boolean wasSwept(DataFile file) throws IOException {
        for (FileStatus sweep : folder.list(folder.path(SWEEPS))) {
            if (LogEntry.read(folder, sweep.getPath())
                    .swept()
                    .contains(TableFolder.hiddenName(file.name()))) {
                return true;
            }
        }
        return false;
    }

    void forget(long number) throws IOException {
        folder.delete(path(number, DONE));
        folder.delete(path(number, ENTRY));
    }

    private List<DataFile> listOnce() throws IOException {
        Span before = span();
        NavigableMap<String, DataFile> files = folder.walk();
        long last = span().last();
        for (long number = before.done() ? before.last() + 1 : before.last();
                number <= last;
                number++) {
            LogEntry entry = read(number);
            entry.removed().forEach(files::remove);
            entry.added().forEach(file -> files.put(file.name(), file));
        }
        return List.copyOf(files.values());
    }

    /** A listing may fail if a file is moved away, or an entry forgotten, while it runs. */
    private static <T> T retrying(SupplierWithException<T, IOException> listing)
            throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                return listing.get();
            } catch (FileNotFoundException e) {
                if (attempt == LISTING_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    private Path path(long number, String ending) throws IOException {
        return folder.path(String.format(Locale.ROOT, "%s/%018d%s", FOLDER, number, ending));
    }
}
