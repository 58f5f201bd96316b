package io.chunkwise.bucket.layout;

import org.apache.flink.core.fs.Path;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;

/**
 * One commit.
 *
 * @param id the same whenever this commit is repeated
 * @param keepUntil when, in milliseconds since 1970, the removed files may be deleted
 * @param swept the {@link TableFolder#hiddenName}s of abandoned staged files, which it deletes
 */
record LogEntry(
        String id, long keepUntil, List<DataFile> added, List<String> removed, List<String> swept) {

    private static final int VERSION = 1;

    static LogEntry read(TableFolder folder, Path file) throws IOException {
        JsonNode record = folder.readRecord(file, VERSION);
        if (record == null) {
            throw new FileNotFoundException(file + ": no such file");
        }
        try {
            return new LogEntry(
                    record.required("id").asText(),
                    record.required("keepUntil").asLong(),
                    record.required("added")
                            .propertyStream()
                            .map(added -> new DataFile(added.getKey(), added.getValue().asLong()))
                            .toList(),
                    record.required("removed").valueStream().map(JsonNode::asText).toList(),
                    record.path("swept").valueStream().map(JsonNode::asText).toList());
        } catch (IllegalArgumentException e) {
            throw new IOException(file + ": the file is corrupt: " + e.getMessage(), e);
        }
    }

    JsonNode toJson() {
        ObjectNode record =
                TableFolder.newRecord(VERSION).put("id", id).put("keepUntil", keepUntil);
        ObjectNode lengths = record.putObject("added");
        added.forEach(file -> lengths.put(file.name(), file.length()));
        removed.forEach(record.putArray("removed")::add);
        swept.forEach(record.putArray("swept")::add);
        return record;
    }

    /** What a committer needs of an entry that is done. */
    LogEntry keeping(List<String> stillReplaced) {
        return new LogEntry(id, keepUntil, List.of(), stillReplaced, List.of());
    }
}
