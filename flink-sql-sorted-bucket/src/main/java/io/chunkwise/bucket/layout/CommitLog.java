package io.chunkwise.bucket.layout;

import io.chunkwise.core.commit.Intent;
import io.chunkwise.core.commit.IntentLog;
import io.chunkwise.core.commit.SinkProgress;
import io.chunkwise.core.commit.StoreFiles;
import io.chunkwise.core.io.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.TimeUnit;

/**
 * The commit log of a table, which makes the many moves of a commit one step for readers.
 *
 * <p>The folder's listing says which files the table has, because Spark adds files without the log.
 * A listing that overlaps a commit may show half of it, so each commit that was not done when the
 * listing began is then applied to it in full.
 */
@Internal
public final class CommitLog extends IntentLog<CommitLog.Changes> {

    /**
     * How many commits stay in the log. A reader needs every commit that was made during its
     * listing.
     */
    private static final int KEPT_COMMITS = 100;

    private static final int LISTING_ATTEMPTS = 10;
    private static final Changes NO_CHANGES = new Changes(List.of(), List.of());

    private final TableFolder folder;

    /** What a commit does to the table's data files. */
    public record Changes(List<BucketFile> added, List<String> removed) {}

    public CommitLog(TableFolder folder) throws IOException {
        super(
                StoreFiles.of(new Storage(), folder.root()),
                new Layout<>(TableFolder.WORK_FOLDER, "%018d", KEPT_COMMITS, NO_CHANGES));
        this.folder = folder;
    }

    /** The table's files at one moment, by name. */
    public List<BucketFile> files() throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                return listOnce();
            } catch (FileNotFoundException e) {
                // During the listing, a file was moved away or an intent was dropped from the log.
                if (attempt == LISTING_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    @Override
    protected void afterSteps(Intent<Changes> intent) throws IOException {
        long now = System.currentTimeMillis();
        for (StoreFiles.FolderEntry entry : store().list(TableFolder.REPLACED)) {
            String key = TableFolder.REPLACED + "/" + entry.name();
            if (!entry.isFolder()) {
                // Release 0.1.0 had no folder for each expiry time. The files that it replaced are
                // kept for its default retention of one hour.
                store().move(
                                key,
                                TableFolder.REPLACED
                                        + "/"
                                        + (now + TimeUnit.HOURS.toMillis(1))
                                        + "/"
                                        + entry.name());
            } else if (entry.name().matches("\\d{1,18}") && Long.parseLong(entry.name()) <= now) {
                store().delete(key);
            }
        }
    }

    @Override
    protected int firstReleaseVersion() {
        return 1;
    }

    @Override
    protected Intent<Changes> readFirstReleaseRecord(long number, JsonNode record)
            throws IOException {
        String id = record.required("id").asText();
        Map<String, SinkProgress> sinks = Map.of(id, SinkProgress.NONE.after(id, 1, id));
        List<BucketFile> added = new ArrayList<>();
        record.required("added")
                .properties()
                .forEach(
                        file -> added.add(new BucketFile(file.getKey(), file.getValue().asLong())));
        List<String> removed = new ArrayList<>();
        record.required("removed").forEach(name -> removed.add(name.asText()));

        Map<String, String> moves = new LinkedHashMap<>();
        Changes changes = new Changes(added, removed);
        List<String> placeable = new ArrayList<>();
        for (BucketFile file : added) {
            if (store().allowsName(file.name())) {
                placeable.add(file.name());
            }
        }
        if (placeable.size() == added.size()) {
            long keepUntil = record.required("keepUntil").asLong();
            placeable.forEach(name -> moves.put(name, TableFolder.stagedKey(name)));
            removed.forEach(name -> moves.put(TableFolder.replacedKey(name, keepUntil), name));
        } else {
            // Release 0.1.0 could record a name which the storage refuses. The job then failed
            // before it had removed any file, so the commit is undone.
            placeable.forEach(name -> moves.put(TableFolder.stagedKey(name), name));
            changes = new Changes(List.of(), placeable);
            sinks = Map.of();
        }
        return new Intent<>(
                number, id, sinks, List.of(), List.of(), moves, Map.of(), Map.of(), List.of(),
                changes);
    }

    private List<BucketFile> listOnce() throws IOException {
        Head before = head();
        NavigableMap<String, BucketFile> files = folder.walk();
        long last = head().number();
        for (long number = before.number() + (before.isPending() ? 0 : 1);
                number <= last;
                number++) {
            Intent<Changes> intent = read(number);
            if (intent == null) {
                throw new FileNotFoundException(
                        folder.root() + ": commit " + number + " has left the log");
            }
            intent.details().removed().forEach(files::remove);
            intent.details().added().forEach(file -> files.put(file.name(), file));
        }
        for (BucketFile file : files.values()) {
            if (file.refusal() != null) {
                throw new IOException(folder.path(file.name()) + ": " + file.refusal());
            }
        }
        return List.copyOf(files.values());
    }
}
