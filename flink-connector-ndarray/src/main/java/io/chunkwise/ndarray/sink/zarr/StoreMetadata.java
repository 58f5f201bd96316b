package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.FileTransaction;
import io.chunkwise.core.commit.StoreFiles;
import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.format.zarr.commit.StoreView;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FileStatus;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static java.util.Objects.requireNonNull;

/** A store's metadata files: those that are there, and those that a commit puts in their place. */
@Internal
public final class StoreMetadata {

    private static final ObjectMapper MAPPER = new ObjectMapper();
    private static final List<String> ROOT_DOCUMENTS =
            List.of("zarr.json", ".zmetadata", ".zgroup", ".zattrs", ".zarray");

    private final long commitNumber;
    private final @Nullable Dataset dataset;
    private final boolean consolidates;

    /** The metadata documents of the root and of the table's arrays, by key. */
    private final Map<String, JsonNode> documents;

    private StoreMetadata(
            long commitNumber,
            @Nullable Dataset dataset,
            Map<String, JsonNode> documents,
            boolean consolidates) {
        this.consolidates = consolidates;
        this.commitNumber = commitNumber;
        this.dataset = dataset;
        this.documents = documents;
    }

    /**
     * Reads what is at a path, and changes nothing.
     *
     * @param arrays the names of the arrays that may be written
     * @param overwrite whether a store that is there counts for nothing, since it is to be replaced
     * @param consolidates whether a new store gets consolidated metadata. In a group that is opened
     *     through its root, other tools would let that copy go stale.
     * @throws IOException if something is there that is no Zarr store
     */
    public static StoreMetadata read(
            StoreFiles files, List<String> arrays, boolean overwrite, boolean consolidates)
            throws IOException {
        FileStatus status = files.storage().status(files.root());
        if (status != null && !status.isDir()) {
            throw new IOException(files.root() + ": it is a file, and a Zarr store is a folder");
        }
        return requireNonNull(
                StoreView.open(files, view -> read(view, arrays, overwrite, consolidates)));
    }

    private static StoreMetadata read(
            StoreView view, List<String> arrays, boolean overwrite, boolean consolidates)
            throws IOException {
        Map<String, JsonNode> documents = new HashMap<>();
        readAll(view, "", ROOT_DOCUMENTS, documents);
        boolean isStore = !Set.of(".zattrs").containsAll(documents.keySet());
        if (!isStore
                && view.files().list("").stream()
                        .anyMatch(entry -> !entry.name().equals(ZarrLog.WORK_FOLDER))) {
            throw new IOException(
                    view.files().root()
                            + ": the folder is not empty and is not a Zarr store, so it is left alone");
        }
        if (!isStore || overwrite) {
            return new StoreMetadata(view.commitNumber(), null, Map.of(), consolidates);
        }
        List<String> names =
                documents.containsKey("zarr.json")
                        ? List.of("zarr.json")
                        : List.of(".zarray", ".zattrs");
        for (String array : arrays) {
            readAll(view, array + "/", names, documents);
        }
        return new StoreMetadata(
                view.commitNumber(), ZarrStore.open(view, ""), documents, consolidates);
    }

    private static void readAll(
            StoreView view, String folder, List<String> names, Map<String, JsonNode> into)
            throws IOException {
        for (String name : names) {
            JsonNode document = ZarrStore.document(view, folder + name);
            if (document != null) {
                into.put(folder + name, document);
            }
        }
    }

    /** The commit that was read; 0 if there has been none. */
    public long commitNumber() {
        return commitNumber;
    }

    /** The arrays that are to be added to, or null if there are none, as in a group of groups. */
    public @Nullable Dataset dataset() {
        return dataset == null || dataset.variables().isEmpty() ? null : dataset;
    }

    /** The existing store's version of Zarr. */
    public int version() {
        return documents.containsKey("zarr.json") ? 3 : 2;
    }

    /**
     * How the files of one of the existing store's variables are written.
     *
     * @throws IOException if the sink cannot write the variable. The message gives only the reason,
     *     and the caller adds the path.
     */
    public StoredCoding coding(Variable variable) throws IOException {
        JsonNode document = documents.get(arrayKey(variable.name(), version()));
        if (document == null) {
            throw new IOException("it has no folder and metadata of its own in a group");
        }
        return new StoredCoding(variable, document);
    }

    /**
     * Adds the metadata of a layout to a commit. Of the arrays that keep their chunks, only shapes
     * and the table's attributes change. All else that is there is kept.
     */
    public void write(StoreLayout layout, FileTransaction<?> transaction) throws IOException {
        StoreSpec spec = layout.spec();
        if (dataset != null && version() != spec.version()) {
            throw new IOException(
                    layout.path()
                            + ": the group is Zarr "
                            + version()
                            + ", so its first arrays need that 'sink.zarr-version'");
        }
        Map<String, JsonNode> written = new LinkedHashMap<>();
        ObjectNode attributes = MAPPER.valueToTree(spec.attributes());
        if (spec.version() == 3) {
            ObjectNode root =
                    dataset != null
                            ? copy("zarr.json")
                            : consolidates ? newConsolidated(3) : newGroup(3);
            root.withObjectProperty("attributes").setAll(attributes);
            for (ArraySpec array : spec.arrays()) {
                ObjectNode document = version3(layout, array);
                written.put(arrayKey(array.name(), 3), document);
                if (root.at("/consolidated_metadata/metadata") instanceof ObjectNode all) {
                    all.set(array.name(), document);
                }
            }
            written.put("zarr.json", root);
        } else {
            spec.arrays().forEach(array -> addVersion2(layout, array, written));
            written.put(".zattrs", copy(".zattrs").setAll(attributes));
            written.put(".zgroup", copy(".zgroup").put("zarr_format", 2));
            resizeNcZarrDimension(layout, written);
            if (dataset == null ? consolidates : documents.containsKey(".zmetadata")) {
                ObjectNode consolidated = copy(".zmetadata").put("zarr_consolidated_format", 1);
                consolidated.withObjectProperty("metadata").setAll(written);
                written.put(".zmetadata", consolidated);
            }
        }
        put(written, transaction);
    }

    /** The content of a new group's {@code zarr.json} or {@code .zgroup}. */
    static ObjectNode newGroup(int version) {
        ObjectNode group = MAPPER.createObjectNode().put("zarr_format", version);
        return version == 2
                ? group
                : group.put("node_type", "group").set("attributes", MAPPER.createObjectNode());
    }

    /**
     * The content of a new root's {@code zarr.json} or {@code .zmetadata}, whose consolidated
     * metadata has no members yet.
     */
    static ObjectNode newConsolidated(int version) {
        ObjectNode root = version == 3 ? newGroup(3) : MAPPER.createObjectNode();
        if (version == 3) {
            root.putObject("consolidated_metadata")
                    .put("kind", "inline")
                    .put("must_understand", false)
                    .putObject("metadata");
        } else {
            root.put("zarr_consolidated_format", 1)
                    .putObject("metadata")
                    .set(".zgroup", newGroup(2));
        }
        return root;
    }

    static void put(Map<String, JsonNode> written, FileTransaction<?> transaction)
            throws IOException {
        for (Map.Entry<String, JsonNode> document : written.entrySet()) {
            transaction.putDocument(
                    document.getKey(),
                    MAPPER.writerWithDefaultPrettyPrinter()
                            // zarr-python 2 reads metadata as ASCII, and Python writes a bare NaN.
                            .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                            .without(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
                            .writeValueAsBytes(document.getValue()));
        }
    }

    /** netCDF-C takes a dimension's length from the group that defines it, not from the arrays. */
    private static void resizeNcZarrDimension(StoreLayout layout, Map<String, JsonNode> written)
            throws IOException {
        String name = layout.spec().dimensions().get(0);
        for (String key : List.of(".zgroup", ".zattrs")) {
            JsonNode document = requireNonNull(written.get(key));
            for (JsonNode group :
                    List.of(document.path("_NCZARR_GROUP"), document.path("_nczarr_group"))) {
                if (group.path(group.has("dims") ? "dims" : "dimensions")
                        instanceof ObjectNode lengths) {
                    if (!lengths.has(name)) {
                        throw new IOException(
                                layout.path()
                                        + ": the dimension '"
                                        + name
                                        + "' belongs to a group above, so it cannot grow in this one alone");
                    }
                    if (lengths.get(name) instanceof ObjectNode unlimited) {
                        unlimited.put("size", layout.extent().length());
                    } else {
                        lengths.put(name, layout.extent().length());
                    }
                }
            }
        }
    }

    private ObjectNode version3(StoreLayout layout, ArraySpec array) {
        ObjectNode document = copy(arrayKey(array.name(), 3));
        ObjectNode attributes = document.withObjectProperty("attributes");
        List<Dimension> dimensions = layout.dimensions(array);
        if (layout.chunkings().containsKey(array.name())) {
            attributes.setAll(MAPPER.<ObjectNode>valueToTree(array.attributes()));
            return document.set("shape", ArrayDocuments.shape(array, dimensions));
        }
        ObjectNode created = ArrayDocuments.version3(array, dimensions, layout.chunking(array));
        return created.set(
                "attributes", attributes.setAll(created.withObjectProperty("attributes")));
    }

    private void addVersion2(StoreLayout layout, ArraySpec array, Map<String, JsonNode> written) {
        String key = arrayKey(array.name(), 2);
        String attributesKey = array.name() + "/.zattrs";
        List<Dimension> dimensions = layout.dimensions(array);
        boolean kept = layout.chunkings().containsKey(array.name());
        ObjectNode attributes =
                kept
                        ? MAPPER.valueToTree(array.attributes())
                        : ArrayDocuments.version2Attributes(array, dimensions);
        written.put(attributesKey, copy(attributesKey).setAll(attributes));
        written.put(
                key,
                kept
                        ? copy(key).set("shape", ArrayDocuments.shape(array, dimensions))
                        : ArrayDocuments.version2(array, dimensions, layout.chunking(array)));
    }

    private ObjectNode copy(String key) {
        return documents.get(key) instanceof ObjectNode document
                ? document.deepCopy()
                : MAPPER.createObjectNode();
    }

    private static String arrayKey(String name, int version) {
        return name + (version == 3 ? "/zarr.json" : "/.zarray");
    }
}
