package io.chunkwise.core.commit;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonProcessingException;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.DeserializationFeature;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.MapperFeature;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.json.JsonMapper;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The recent commits of a table that is a folder of files. No file in it is ever replaced.
 *
 * <ul>
 *   <li>{@code N.json} is an {@link Intent}. Only one writer can create a given number, and only
 *       after the previous intent has been carried out.
 *   <li>{@code N.done} says that the sink that recorded intent N has finished carrying it out.
 *   <li>{@code N.shared} says that a second committer has worked on intent N. See {@link
 *       SpareCopies}.
 * </ul>
 *
 * @param <D> the format's part of an intent, which is stored as JSON
 */
@Internal
public abstract class IntentLog<D> {

    /** Higher than the record version of any format's log in release 0.1.0. */
    private static final int VERSION = 3;

    private static final Pattern NAME =
            Pattern.compile("(\\d{1,18})\\.(json|done|shared|draft)(-.*)?");
    private static final int LIKELY_BYTES = 16 << 10;
    private static final int MAX_BYTES = 512 << 20;
    private static final int READ_ATTEMPTS = 100;
    private static final ObjectMapper JSON =
            JsonMapper.builder()
                    .disable(MapperFeature.AUTO_DETECT_IS_GETTERS)
                    .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
                    .build();

    final SpareCopies spares;
    private final StoreFiles files;
    private final Layout<D> layout;

    /**
     * Where and how a format keeps its log.
     *
     * @param workFolder the table's folder for the log, the staging area and the spare copies,
     *     which other tools ignore
     * @param numberFormat how the names of the log's files spell a number
     * @param kept how many commits stay in the log
     * @param noDetails the format's details for a table without commits
     */
    public record Layout<D>(String workFolder, String numberFormat, int kept, D noDetails) {}

    /**
     * What one listing of the log shows.
     *
     * @param number the newest commit's number, or 0 if there is none
     * @param done the commits that have a {@code .done} marker
     * @param shared the time of each {@code .shared} marker, by commit number
     */
    public record Head(long number, Set<Long> done, Map<Long, Long> shared) {

        /** Whether the newest commit may have steps left. */
        public boolean isPending() {
            return number > 0 && !done.contains(number);
        }

        boolean isPending(long commit) {
            return number == commit && isPending();
        }
    }

    protected IntentLog(StoreFiles files, Layout<D> layout) {
        this.files = files;
        this.layout = layout;
        this.spares = new SpareCopies(files, layout.workFolder() + "/spare");
    }

    /** Reads a record of release 0.1.0. It may throw {@link IllegalArgumentException}. */
    protected abstract Intent<D> readFirstReleaseRecord(long number, JsonNode record)
            throws IOException;

    /** The version that this format's records had in release 0.1.0. */
    protected abstract int firstReleaseVersion();

    /** Runs before an intent's steps. Like the steps, it may be repeated by anyone at any time. */
    protected void beforeSteps(Intent<D> intent) throws IOException, InterruptedException {}

    /** Runs after an intent's files have been moved and deleted. It too may be repeated. */
    protected void afterSteps(Intent<D> intent) throws IOException, InterruptedException {}

    public final StoreFiles store() {
        return files;
    }

    /** The key of a file or folder in the staging area. */
    public final String staged(String name) {
        return stagingArea() + "/" + name;
    }

    /**
     * The key of a file's newest {@link SpareCopies spare copy}, or null if there is none. A reader
     * uses the copy while the file itself is missing.
     */
    public final @Nullable String spareOf(String key) throws IOException {
        return spares.newest(key);
    }

    public final Head head() throws IOException {
        long number = 0;
        Set<Long> done = new HashSet<>();
        Map<Long, Long> shared = new HashMap<>();
        for (Entry entry : entries()) {
            switch (entry.kind()) {
                case "json" -> number = Math.max(number, entry.number());
                case "done" -> done.add(entry.number());
                case "shared" -> shared.put(entry.number(), entry.file().modified());
                default -> {}
            }
        }
        return new Head(number, done, shared);
    }

    /** The newest intent, whether or not it has been carried out. */
    public final Intent<D> latest() throws IOException {
        for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
            Intent<D> intent = read(head().number());
            if (intent != null) {
                return intent;
            }
        }
        throw new IOException(files.path(folder()) + ": the newest record cannot be read");
    }

    /** The intent, or null if it has been trimmed from the log. */
    public final @Nullable Intent<D> read(long number) throws IOException {
        if (number == 0) {
            return new Intent<>(
                    0,
                    "",
                    Map.of(),
                    List.of(),
                    List.of(),
                    Map.of(),
                    Map.of(),
                    Map.of(),
                    List.of(),
                    layout.noDetails());
        }
        Path file = files.path(key(number, "json"));
        try (Bytes bytes = files.storage().readWhole(file, LIKELY_BYTES, MAX_BYTES)) {
            if (bytes == null) {
                return null;
            }
            JsonNode record = JSON.readTree(bytes.stream());
            int version = record.required("version").asInt();
            if (version == firstReleaseVersion()) {
                return readFirstReleaseRecord(number, record);
            }
            if (version != VERSION) {
                throw new IOException(
                        String.format(
                                Locale.ROOT,
                                "%s: the record has version %d, but this release of Chunkwise reads versions %d and %d",
                                file,
                                version,
                                firstReleaseVersion(),
                                VERSION));
            }
            return JSON.treeToValue(
                    record.required("intent"),
                    JSON.getTypeFactory()
                            .constructParametricType(Intent.class, layout.noDetails().getClass()));
        } catch (JsonProcessingException | IllegalArgumentException e) {
            throw new IOException(file + ": the record is damaged: " + e.getMessage(), e);
        }
    }

    /** Records that the sink that made a commit has finished carrying it out. */
    public final void markDone(long number) throws IOException {
        mark(number, "done");
    }

    final void markShared(long number) throws IOException {
        mark(number, "shared");
    }

    final String stagingArea() {
        return layout.workFolder() + "/staged";
    }

    /**
     * Adds an intent, unless another writer takes its number.
     *
     * <p>An object store cannot create a file only if it is absent, but it cannot move a file that
     * is gone. So each writer stores a draft, deletes all other drafts for the number, checks that
     * the number is free, and then moves its draft. Of two writers at least one sees the other's
     * draft, and then either stops that move or sees its result.
     */
    final boolean record(Intent<D> intent) throws IOException {
        byte[] bytes = JSON.writeValueAsBytes(Map.of("version", VERSION, "intent", intent));
        if (bytes.length > MAX_BYTES) {
            throw new IOException(
                    files.root() + ": the commit changes too many files, over about 4 million");
        }
        String draft = key(intent.number(), "draft-" + UUID.randomUUID());
        files.write(draft, out -> out.write(bytes));
        files.sync(draft);
        for (Entry entry : entries()) {
            String other = folder() + "/" + entry.file().name();
            if (entry.kind().equals("draft")
                    && entry.number() <= intent.number()
                    && !other.equals(draft)) {
                files.deleteOne(other);
            }
        }
        if (head().number() == intent.number() - 1
                && files.moveIfAbsent(draft, key(intent.number(), "json"))) {
            return true;
        }
        files.deleteOne(draft);
        return false;
    }

    /**
     * Deletes the records and markers that are too old for any reader, except those of some
     * commits.
     */
    final void trim(long newest, Set<Long> commitsToKeep) throws IOException {
        for (Entry entry : entries()) {
            if (entry.number() <= newest - layout.kept()
                    && !commitsToKeep.contains(entry.number())) {
                files.deleteOne(folder() + "/" + entry.file().name());
            }
        }
    }

    private void mark(long number, String kind) throws IOException {
        try {
            // One of Flink's S3 file systems treats an empty object as missing.
            files.write(key(number, kind), out -> out.write('\n'));
        } catch (IOException e) {
            if (!files.exists(key(number, kind))) {
                throw e;
            }
        }
    }

    private List<Entry> entries() throws IOException {
        List<Entry> entries = new ArrayList<>();
        // Most tables have no log, and an existence check costs less than a listing. A web server
        // lists nothing.
        if (Storage.hasFolders(files.root()) && files.exists(folder())) {
            for (StoreFiles.FolderEntry file : files.list(folder())) {
                Matcher name = NAME.matcher(file.name());
                if (name.matches()) {
                    entries.add(new Entry(Long.parseLong(name.group(1)), name.group(2), file));
                }
            }
        }
        return entries;
    }

    private String folder() {
        return layout.workFolder() + "/log";
    }

    private String key(long number, String kind) {
        return folder()
                + "/"
                + String.format(Locale.ROOT, layout.numberFormat(), number)
                + "."
                + kind;
    }

    private record Entry(long number, String kind, StoreFiles.FolderEntry file) {}
}
