package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.core.io.ForbiddenException;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.zarr.commit.StoreView;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.InheritedCoordinates;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Finds the arrays of one group, from consolidated metadata where there is some. */
@Internal
public final class ZarrStore {

    /** Marks an int8 variable as booleans that can be missing, which Zarr's own cannot. */
    public static final String BOOLEAN_ATTRIBUTE = "chunkwise_boolean";

    /** Marks a variable in which a run of missing elements along the last dimension is one NULL. */
    public static final String NULL_ARRAYS_ATTRIBUTE = "chunkwise_null_arrays";

    private final StoreView view;
    private final Storage storage;
    private final Path root;
    private final int version;

    /**
     * The consolidated metadata, if any. Zarr 2 lists documents by their own paths, and Zarr 3 by
     * the paths of their nodes.
     */
    private final @Nullable JsonNode consolidated;

    private ZarrStore(StoreView view, int version, @Nullable JsonNode consolidated) {
        this.view = view;
        this.storage = view.files().storage();
        this.root = view.files().root();
        this.version = version;
        this.consolidated = consolidated != null && consolidated.isObject() ? consolidated : null;
    }

    /** The group or bare array, or null if the folder is no Zarr store. */
    public static @Nullable Dataset open(Storage storage, Path root, String group)
            throws IOException {
        return StoreView.open(storage, root, group, ZarrStore::open);
    }

    /** The group or bare array as of a view's commit, or null if the folder is no Zarr store. */
    public static @Nullable Dataset open(StoreView view, String group) throws IOException {
        String node = group.replaceAll("^/+|/+$", "");
        JsonNode metadata;
        try {
            metadata = document(view, "zarr.json");
        } catch (ForbiddenException e) {
            // Some servers answer "forbidden" for every missing key, and a Zarr 2 store has no
            // zarr.json.
            if (view.files().storage().optionalStatus(view.files().path(".zmetadata")) == null) {
                throw e;
            }
            metadata = null;
        }
        if (metadata != null) {
            ZarrStore store =
                    new ZarrStore(view, 3, metadata.path("consolidated_metadata").get("metadata"));
            return store.dataset(
                    node, node.isEmpty() ? Node.ofVersion3(metadata) : store.node(node));
        }
        metadata = document(view, ".zmetadata");
        ZarrStore store =
                new ZarrStore(view, 2, metadata == null ? null : metadata.get("metadata"));
        Node found = store.node(node);
        return found == null && store.node("") == null ? null : store.dataset(node, found);
    }

    /** The metadata file at a key, or null if there is none. */
    public static @Nullable JsonNode document(StoreView view, String key) throws IOException {
        return view.document(
                view.files().path(key), file -> ZarrJson.read(view.files().storage(), file));
    }

    /** Decodes a whole file, chunk or shard, of the array that a {@code zarr.json} describes. */
    public static ChunkDecoder fileDecoder(JsonNode metadata) throws IOException {
        return Zarr3Array.fileDecoder(metadata);
    }

    private Dataset dataset(String path, @Nullable Node node) throws IOException {
        Path folder = folder(path);
        if (node == null) {
            throw new IOException(
                    root + ": there is no group '" + path + "'. The root holds " + children(""));
        }
        String format = "Zarr " + version;
        Node top = path.isEmpty() ? node : node("");
        Attributes rootAttributes = top == null ? Attributes.NONE : top.attributes();
        if (node.isArray()) {
            String name = folder.getName().replaceFirst("(?<=.)\\.zarr$", "");
            return new Dataset(
                    root,
                    format,
                    node.attributes(),
                    List.of(variable(name, folder, node, rootAttributes)),
                    List.of());
        }
        List<Variable> variables = new ArrayList<>();
        List<String> groups = new ArrayList<>();
        for (String name : children(path)) {
            Path childFolder = Storage.child(folder, name);
            Node child = node(join(path, name));
            if (child != null && child.isArray()) {
                variables.add(variable(name, childFolder, child, rootAttributes));
            } else if (child != null) {
                groups.add(name);
            }
        }
        return new Dataset(
                root,
                format,
                NcZarr.withoutExtensions(node.attributes()),
                InheritedCoordinates.addTo(
                        variables, name -> findInAncestors(path, name, rootAttributes)),
                groups);
    }

    private @Nullable Variable findInAncestors(String group, String name, Attributes rootAttributes)
            throws IOException {
        // The name comes from an attribute, so it may not be a valid folder name.
        if (!name.matches("[^./\\\\\\x00][^/\\\\\\x00]*")) {
            return null;
        }
        for (String above = group; !above.isEmpty(); ) {
            above = above.substring(0, Math.max(0, above.lastIndexOf('/')));
            Node found = node(join(above, name));
            if (found != null && found.isArray()) {
                return variable(name, folder(join(above, name)), found, rootAttributes);
            }
        }
        return null;
    }

    private Variable variable(String name, Path folder, Node node, Attributes rootAttributes)
            throws IOException {
        ZarrArray array =
                version == 2
                        ? Zarr2Array.of(
                                view, folder, node.metadata(), node.attributes(), rootAttributes)
                        : new Zarr3Array(view, folder, node.metadata(), node.attributes());
        try {
            if (node.metadata().path("zarr_format").asInt() != version) {
                throw new IOException("'zarr_format' must be " + version);
            }
            return array.toVariable(name);
        } catch (IOException e) {
            throw new IOException(folder + ": invalid metadata: " + e.getMessage(), e);
        }
    }

    private @Nullable Node node(String path) throws IOException {
        if (version == 3) {
            JsonNode metadata =
                    consolidated != null
                            ? consolidated.get(path)
                            : document(view, join(path, "zarr.json"));
            return metadata == null ? null : Node.ofVersion3(metadata);
        }
        JsonNode array = version2Document(path, ".zarray");
        JsonNode metadata = array != null ? array : version2Document(path, ".zgroup");
        return metadata == null
                ? null
                : new Node(
                        array != null,
                        metadata,
                        ZarrJson.attributes(version2Document(path, ".zattrs")));
    }

    private @Nullable JsonNode version2Document(String path, String name) throws IOException {
        return consolidated != null
                ? consolidated.get(join(path, name))
                : document(view, join(path, name));
    }

    private Set<String> children(String path) throws IOException {
        Set<String> names = new TreeSet<>();
        if (consolidated == null) {
            for (FileStatus entry : storage.list(folder(path))) {
                if (entry.isDir()) {
                    names.add(entry.getPath().getName());
                }
            }
            return names;
        }
        String prefix = join(path, "");
        for (Map.Entry<String, JsonNode> entry : consolidated.properties()) {
            if (entry.getKey().startsWith(prefix)) {
                String[] below = entry.getKey().substring(prefix.length()).split("/", -1);
                if (below.length == (version == 2 ? 2 : 1)) {
                    names.add(below[0]);
                }
            }
        }
        return names;
    }

    private Path folder(String path) throws IOException {
        return path.isEmpty() ? root : Storage.child(root, path);
    }

    private static String join(String path, String name) {
        return path.isEmpty() ? name : path + "/" + name;
    }

    private record Node(boolean isArray, JsonNode metadata, Attributes attributes) {
        static Node ofVersion3(JsonNode metadata) {
            return new Node(
                    !metadata.path("node_type").asText().equals("group"),
                    metadata,
                    ZarrJson.attributes(metadata.get("attributes")));
        }
    }
}
