package io.chunkwise.ndarray.format.zarr.write;

import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.format.zarr.commit.CommitLog;
import io.chunkwise.ndarray.format.zarr.commit.StoreFiles;
import io.chunkwise.ndarray.format.zarr.commit.StoreView;
import io.chunkwise.ndarray.format.zarr.commit.Transaction;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * A store's metadata files: checks that a table may add to what is there, and writes the new ones.
 */
@Internal
public final class StoreMetadata {

    private static final ObjectMapper MAPPER = new ObjectMapper();
    private static final List<String> ROOT_DOCUMENTS =
            List.of("zarr.json", ".zmetadata", ".zgroup", ".zarray");

    /** Attributes that decide what a stored value means. */
    public static final Set<String> ENCODING_ATTRIBUTES =
            Set.of(
                    "_ARRAY_DIMENSIONS",
                    "_FillValue",
                    "missing_value",
                    "scale_factor",
                    "add_offset",
                    "_Unsigned",
                    "dtype",
                    ZarrStore.BOOLEAN_ATTRIBUTE,
                    ZarrStore.NULL_ARRAYS_ATTRIBUTE);

    private final StoreSpec spec;
    private final long commitNumber;
    private final @Nullable Extent extent;

    /** The attributes that are there, by variable; the root's are under the empty name. */
    private final Map<String, JsonNode> attributes;

    private StoreMetadata(
            StoreSpec spec,
            long commitNumber,
            @Nullable Extent extent,
            Map<String, JsonNode> attributes) {
        this.spec = spec;
        this.commitNumber = commitNumber;
        this.extent = extent;
        this.attributes = attributes;
    }

    /**
     * Reads what is at a path, and changes nothing.
     *
     * @param overwrite whether any Zarr store will do, since it is to be replaced
     * @throws IOException if something is there that the table cannot be written to
     */
    public static StoreMetadata read(StoreFiles files, StoreSpec spec, boolean overwrite)
            throws IOException {
        FileStatus status = files.storage().status(files.root());
        if (status != null && !status.isDir()) {
            throw new IOException(files.root() + ": it is a file, and a Zarr store is a folder");
        }
        return requireNonNull(StoreView.open(files, view -> read(view, spec, overwrite)));
    }

    private static StoreMetadata read(StoreView view, StoreSpec spec, boolean overwrite)
            throws IOException {
        Path root = view.files().root();
        boolean isStore = false;
        for (String name : ROOT_DOCUMENTS) {
            isStore = isStore || ZarrStore.document(view, name) != null;
        }
        if (!isStore
                && view.files().list("").stream()
                        .anyMatch(entry -> !entry.name().equals(CommitLog.WORK_FOLDER))) {
            throw new IOException(
                    root
                            + ": the folder is not empty and is not a Zarr store, so it is left alone");
        }
        if (!isStore || overwrite) {
            return new StoreMetadata(spec, view.commitNumber(), null, Map.of());
        }
        Dataset dataset = requireNonNull(ZarrStore.open(view, ""));
        Extent extent = extentOf(dataset, spec);
        Map<String, JsonNode> attributes = new HashMap<>();
        attributes.put("", MAPPER.valueToTree(dataset.attributes().values()));
        for (ArrayLayout array : spec.arrays(extent)) {
            attributes.put(array.spec().name(), requireSameEncoding(view, array, spec.version()));
        }
        // Without cells there is nothing to keep, and chunks chosen for no rows fit none.
        return new StoreMetadata(
                spec, view.commitNumber(), extent.length() == 0 ? null : extent, attributes);
    }

    /** The commit that was read; 0 if there has been none. */
    public long commitNumber() {
        return commitNumber;
    }

    /** The cells to be kept and added to, or null if there are none. */
    public @Nullable Extent extent() {
        return extent;
    }

    /** Adds the metadata of the new extent to a commit. Attributes that are there are kept. */
    public void write(Extent newExtent, Transaction transaction) throws IOException {
        Map<String, JsonNode> documents = new LinkedHashMap<>();
        ObjectNode rootAttributes =
                merged("", MAPPER.valueToTree(new TreeMap<>(spec.attributes())));
        if (spec.version() == 3) {
            ObjectNode root =
                    MAPPER.createObjectNode().put("zarr_format", 3).put("node_type", "group");
            root.set("attributes", rootAttributes);
            ObjectNode consolidated =
                    root.putObject("consolidated_metadata")
                            .put("kind", "inline")
                            .put("must_understand", false)
                            .putObject("metadata");
            for (ArrayLayout array : spec.arrays(newExtent)) {
                ObjectNode document = array.version3();
                document.set(
                        "attributes",
                        merged(array.spec().name(), document.withObjectProperty("attributes")));
                consolidated.set(array.spec().name(), document);
                documents.put(array.spec().name() + "/zarr.json", document);
            }
            documents.put("zarr.json", root);
        } else {
            for (ArrayLayout array : spec.arrays(newExtent)) {
                String name = array.spec().name();
                documents.put(name + "/.zattrs", merged(name, array.version2Attributes()));
                documents.put(name + "/.zarray", array.version2());
            }
            documents.put(".zattrs", rootAttributes);
            documents.put(".zgroup", MAPPER.createObjectNode().put("zarr_format", 2));
            ObjectNode consolidated = MAPPER.createObjectNode().put("zarr_consolidated_format", 1);
            consolidated.putObject("metadata").setAll(documents);
            documents.put(".zmetadata", consolidated);
        }
        for (Map.Entry<String, JsonNode> document : documents.entrySet()) {
            transaction.putDocument(
                    document.getKey(),
                    MAPPER.writerWithDefaultPrettyPrinter()
                            // zarr-python 2 reads metadata as ASCII, and Python writes a bare NaN.
                            .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                            .without(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
                            .writeValueAsBytes(document.getValue()));
        }
    }

    private ObjectNode merged(String name, ObjectNode own) {
        ObjectNode merged = MAPPER.createObjectNode();
        if (attributes.get(name) instanceof ObjectNode earlier) {
            merged.setAll(earlier);
        }
        merged.setAll(own);
        return merged;
    }

    private static Extent extentOf(Dataset dataset, StoreSpec spec) throws IOException {
        Path root = dataset.path();
        if (!dataset.format().equals("Zarr " + spec.version())) {
            throw misfit(
                    root,
                    "it is "
                            + dataset.format()
                            + ", but Zarr "
                            + spec.version()
                            + " is being written");
        }
        Set<String> present = new TreeSet<>(dataset.groups());
        dataset.variables().forEach(variable -> present.add(variable.name()));
        Set<String> written = new TreeSet<>();
        Stream.concat(spec.coordinates().stream(), spec.variables().stream())
                .forEach(array -> written.add(array.name()));
        if (!present.equals(written) || !dataset.groups().isEmpty()) {
            throw misfit(root, "it holds " + present + ", but the columns are " + written);
        }
        ArraySpec first = spec.variables().get(0);
        Variable variable = dataset.variable(first.name()).orElseThrow();
        int rank = spec.dimensions().size();
        List<String> names = variable.dimensions().stream().map(Dimension::name).toList();
        if (names.size() < rank || !names.subList(0, rank).equals(spec.dimensions())) {
            throw misfit(
                    root,
                    "'"
                            + first.name()
                            + "' has the dimensions "
                            + names
                            + ", but the table has "
                            + spec.dimensions());
        }
        List<Integer> chunk =
                IntStream.of(variable.chunks().chunkShape()).limit(rank).boxed().toList();
        List<Integer> file =
                IntStream.of(variable.chunks().fileShape()).limit(rank).boxed().toList();
        return new Extent(
                variable.dimensions().stream().limit(rank).map(Dimension::length).toList(),
                new Chunking(chunk, file.equals(chunk) ? List.of() : file));
    }

    /** Returns the array's attributes. */
    private static JsonNode requireSameEncoding(StoreView view, ArrayLayout array, int version)
            throws IOException {
        String name = array.spec().name();
        ObjectNode wanted = version == 3 ? array.version3() : array.version2();
        JsonNode found = documentOrEmpty(view, name + (version == 3 ? "/zarr.json" : "/.zarray"));
        JsonNode wantedAttributes =
                version == 3 ? wanted.remove("attributes") : array.version2Attributes();
        JsonNode attributes =
                version == 3 ? found.path("attributes") : documentOrEmpty(view, name + "/.zattrs");
        List<String> members = new ArrayList<>();
        wanted.fieldNames().forEachRemaining(members::add);
        requireSame(view, name, members, found, wanted);
        if (found.path("dimension_separator").asText().equals("/")) {
            requireSame(view, name, List.of("dimension_separator"), found, wanted);
        }
        requireSame(view, name, new TreeSet<>(ENCODING_ATTRIBUTES), attributes, wantedAttributes);
        // Other units would relabel the values that are there.
        if (isTime(attributes)
                || isTime(wantedAttributes)
                || (attributes.has("units") && wantedAttributes.has("units"))) {
            requireSame(view, name, List.of("units", "calendar"), attributes, wantedAttributes);
        }
        return attributes;
    }

    private static void requireSame(
            StoreView view,
            String name,
            Collection<String> members,
            JsonNode found,
            JsonNode wanted)
            throws IOException {
        for (String member : members) {
            // Parsing gives both sides the same classes of number.
            if (!MAPPER.readTree(wanted.path(member).toString()).equals(found.path(member))) {
                throw misfit(
                        view.files().root(),
                        "'"
                                + name
                                + "' has the "
                                + member
                                + " "
                                + describe(found.path(member))
                                + ", but the table would write "
                                + describe(wanted.path(member)));
            }
        }
    }

    private static boolean isTime(JsonNode attributes) {
        return attributes.path("units").asText().contains(" since ");
    }

    private static String describe(JsonNode value) {
        return value.isMissingNode() ? "(none)" : value.toString();
    }

    private static JsonNode documentOrEmpty(StoreView view, String key) throws IOException {
        return Objects.requireNonNullElse(ZarrStore.document(view, key), MAPPER.createObjectNode());
    }

    private static IOException misfit(Path root, String difference) {
        return new IOException(
                root
                        + ": the table cannot add to this store: "
                        + difference
                        + ". INSERT OVERWRITE replaces it.");
    }
}
