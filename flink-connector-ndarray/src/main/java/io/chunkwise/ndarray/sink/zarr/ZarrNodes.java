package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.StoreFiles;
import io.chunkwise.ndarray.format.zarr.ZarrJson;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;

import com.fasterxml.jackson.databind.JsonNode;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * The files below a group that are Zarr's own, which are all that an overwrite deletes.
 *
 * @param metadata the metadata files, those of each group before those of its members
 * @param data chunks, links to arrays, and the logs of member groups
 */
record ZarrNodes(List<String> metadata, List<String> data) {

    private static final Pattern DOCUMENT =
            Pattern.compile("zarr\\.json|\\.z(metadata|group|array|attrs)|\\.ncz\\w+");
    private static final Pattern CHUNK = Pattern.compile("(c|\\d+)(\\.\\d+)*");

    /**
     * @param arrays the arrays that will be written, whose folders must have no chunks left
     */
    static ZarrNodes list(StoreFiles files, List<String> arrays) throws IOException {
        ZarrNodes nodes = new ZarrNodes(new ArrayList<>(), new ArrayList<>());
        nodes.addNode(files, "", arrays, /* willBeArray= */ false);
        return nodes;
    }

    private void addNode(StoreFiles files, String folder, List<String> arrays, boolean willBeArray)
            throws IOException {
        String prefix = folder.isEmpty() ? "" : folder + "/";
        List<StoreFiles.FolderEntry> entries = files.list(folder);
        List<String> documents =
                entries.stream()
                        .map(StoreFiles.FolderEntry::name)
                        .filter(DOCUMENT.asMatchPredicate())
                        .toList();
        if (documents.isEmpty() && !folder.isEmpty() && !willBeArray) {
            return;
        }
        documents.forEach(name -> metadata.add(prefix + name));
        if (!documents.contains(".zgroup")
                && !isGroup(files, prefix, documents)
                && !(folder.isEmpty() && documents.isEmpty())) {
            addFiles(files, prefix, entries, CHUNK.asMatchPredicate());
            return;
        }
        for (StoreFiles.FolderEntry entry : entries) {
            String key = prefix + entry.name();
            if (!entry.isFolder()) {
                if (!documents.contains(entry.name())
                        && files.list(key).stream()
                                .anyMatch(linked -> DOCUMENT.matcher(linked.name()).matches())) {
                    data.add(key);
                }
            } else if (!entry.name().equals(ZarrLog.WORK_FOLDER)) {
                addNode(files, key, List.of(), arrays.contains(entry.name()));
            } else if (!folder.isEmpty()) {
                addFiles(files, key + "/", files.list(key), name -> true);
                files.list(key).forEach(perhapsEmpty -> data.add(key + "/" + perhapsEmpty.name()));
            }
        }
    }

    private static boolean isGroup(StoreFiles files, String prefix, List<String> documents)
            throws IOException {
        JsonNode document =
                documents.contains("zarr.json")
                        ? ZarrJson.read(files.storage(), files.path(prefix + "zarr.json"))
                        : null;
        return document != null && document.path("node_type").asText().equals("group");
    }

    private void addFiles(
            StoreFiles files,
            String prefix,
            List<StoreFiles.FolderEntry> entries,
            Predicate<String> names)
            throws IOException {
        for (StoreFiles.FolderEntry entry : entries) {
            String key = prefix + entry.name();
            if (names.test(entry.name()) && entry.isFolder()) {
                addFiles(files, key + "/", files.list(key), names);
            } else if (names.test(entry.name())) {
                data.add(key);
            }
        }
    }
}
