package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.FileTransaction;
import io.chunkwise.core.commit.StoreFiles;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.format.zarr.commit.StoreView;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

import static java.util.Objects.requireNonNull;

/**
 * The groups of a store that lie above the group which a sink writes. Their consolidated metadata
 * holds a copy of the written group's metadata, so it must be updated with every change.
 *
 * <p>Each enclosing group is changed by a commit in its own log, so sinks of sibling groups cannot
 * undo each other's changes.
 *
 * @param folders from the parent outwards; they need not exist yet
 * @param version of Zarr, or 0 if none of them exists yet
 */
@Internal
public record EnclosingGroups(List<Path> folders, int version) implements Serializable {

    static final EnclosingGroups NONE = new EnclosingGroups(List.of(), 0);

    private static final Logger LOG = LoggerFactory.getLogger(EnclosingGroups.class);
    private static final int ATTEMPTS = 100;

    /** Older versions of zarr-python need the members of one group side by side. */
    static final Comparator<String> BY_DEPTH =
            Comparator.<String>comparingLong(
                            key -> key.chars().filter(letter -> letter == '/').count())
                    .thenComparing(Comparator.naturalOrder());

    /**
     * @param levels how many folders above the group the user has declared to be groups
     * @throws IOException if the path is an array of a store, or lies in one
     */
    static EnclosingGroups find(Path group, int levels) throws IOException {
        List<Path> folders = new ArrayList<>();
        int known = levels;
        int version = 0;
        for (Path folder = group.getParent(); folder != null; folder = folder.getParent()) {
            JsonNode node;
            try {
                node = node(folder);
                if (node == null
                        && folders.size() >= levels
                        && new Storage().status(folder) != null) {
                    break;
                }
            } catch (IOException e) {
                if (folders.size() < levels) {
                    throw e;
                }
                // The user may be allowed to read the store, but not the folders above it.
                LOG.warn(
                        "{} is taken to be no Zarr group that holds {}: {}",
                        folder,
                        group,
                        e.toString());
                break;
            }
            folders.add(folder);
            if (node != null) {
                if (isArray(node) || isArray(node(group))) {
                    throw new IOException(
                            group
                                    + ": the path is "
                                    + (isArray(node)
                                            ? "inside the array "
                                            : "one array of the store ")
                                    + folder
                                    + ". The sink writes a group, with an array for each column");
                }
                if (version != 0 && version != versionOf(node)) {
                    break;
                }
                version = versionOf(node);
                known = Math.max(levels, folders.size());
            }
        }
        return new EnclosingGroups(List.copyOf(folders.subList(0, known)), version);
    }

    /** The version of the group or array in a folder, or 0 if there is none. */
    static int versionAt(Path folder) throws IOException {
        JsonNode node = node(folder);
        return node == null ? 0 : versionOf(node);
    }

    /**
     * Copies a group's metadata into the groups around it, and creates those that are missing.
     *
     * @param hide whether to remove the group from the copies, so that other tools do not see it
     *     while it is replaced
     */
    void update(Path group, int groupVersion, boolean hide)
            throws IOException, InterruptedException {
        for (Path folder : folders) {
            ZarrLog log = new GroupLog(folder, NONE, groupVersion, List.of());
            String name =
                    group.getPath().substring(folder.getPath().length()).replaceFirst("^/", "");
            // The loop ends only on a pass that finds nothing to change, in case the group changed
            // meanwhile.
            for (int attempt = 1; ; attempt++) {
                FileTransaction<ZarrLog.Details> transaction = FileTransaction.begin(log, "");
                Map<String, JsonNode> changed =
                        requireNonNull(
                                StoreView.open(
                                        log.store(),
                                        view -> changes(view, name, groupVersion, hide)));
                if (changed.isEmpty()) {
                    break;
                }
                if (attempt == ATTEMPTS) {
                    throw new IOException(
                            folder + ": other writers keep changing its consolidated metadata");
                }
                transaction.commit(
                        null,
                        () -> {
                            StoreMetadata.put(changed, transaction);
                            return StoreCommits.unchanged(log, transaction.previous().details());
                        });
            }
        }
    }

    private Map<String, JsonNode> changes(StoreView view, String name, int zarr, boolean hide)
            throws IOException {
        Map<String, JsonNode> changed = new LinkedHashMap<>();
        String groupKey = zarr == 3 ? "zarr.json" : ".zgroup";
        String copyKey = zarr == 3 ? "zarr.json" : ".zmetadata";
        JsonNode before = ZarrStore.document(view, copyKey);
        ObjectNode after = before instanceof ObjectNode stored ? stored.deepCopy() : null;
        if (before == null && ZarrStore.document(view, groupKey) == null && !hide) {
            changed.put(groupKey, StoreMetadata.newGroup(zarr));
            if (view.files().root().equals(folders.get(folders.size() - 1))) {
                after = StoreMetadata.newConsolidated(zarr);
            }
        }
        if (after != null
                && after.at(zarr == 3 ? "/consolidated_metadata/metadata" : "/metadata")
                        instanceof ObjectNode copy) {
            Map<String, JsonNode> entries = new TreeMap<>(BY_DEPTH);
            copy.properties().forEach(entry -> entries.put(entry.getKey(), entry.getValue()));
            entries.keySet().removeIf(key -> (key + "/").startsWith(name + "/"));
            if (!hide) {
                for (int end = name.indexOf('/'); end > 0; end = name.indexOf('/', end + 1)) {
                    entries.putIfAbsent(
                            name.substring(0, end) + (zarr == 3 ? "" : "/.zgroup"),
                            StoreMetadata.newGroup(zarr));
                }
                entries.putAll(
                        requireNonNull(
                                StoreView.open(
                                        StoreFiles.of(
                                                view.files().storage(), view.files().path(name)),
                                        group -> documents(group, name, "", zarr))));
            }
            copy.removeAll().setAll(entries);
            if (!after.equals(before)) {
                changed.put(copyKey, after);
            }
        }
        return changed;
    }

    /** The metadata of a node and of all below it, as a consolidated copy holds it. */
    private static Map<String, JsonNode> documents(
            StoreView view, String name, String folder, int zarr) throws IOException {
        Map<String, JsonNode> found = new HashMap<>();
        String prefix = folder.isEmpty() ? "" : folder + "/";
        boolean isGroup = false;
        for (String file :
                zarr == 3 ? List.of("zarr.json") : List.of(".zgroup", ".zarray", ".zattrs")) {
            if (ZarrStore.document(view, prefix + file) instanceof ObjectNode document) {
                isGroup |= !file.equals(".zattrs") && !isArray(document);
                document.remove("consolidated_metadata");
                found.put(zarr == 3 ? name : name + "/" + file, document);
            }
        }
        for (StoreFiles.FolderEntry entry :
                isGroup ? view.files().list(folder) : List.<StoreFiles.FolderEntry>of()) {
            // A link to an array is listed as a file.
            if (!entry.name().matches("\\..*|zarr\\.json")
                    && (entry.isFolder() || !view.files().list(prefix + entry.name()).isEmpty())) {
                found.putAll(
                        documents(view, name + "/" + entry.name(), prefix + entry.name(), zarr));
            }
        }
        return found;
    }

    private static @Nullable JsonNode node(Path folder) throws IOException {
        return StoreView.open(
                StoreFiles.of(new Storage(), folder),
                view -> {
                    for (String file : List.of("zarr.json", ".zgroup", ".zarray")) {
                        JsonNode document = ZarrStore.document(view, file);
                        if (document != null) {
                            return document;
                        }
                    }
                    return null;
                });
    }

    private static boolean isArray(@Nullable JsonNode node) {
        return node != null && node.has("shape");
    }

    private static int versionOf(JsonNode node) {
        return node.path("zarr_format").asInt();
    }
}
