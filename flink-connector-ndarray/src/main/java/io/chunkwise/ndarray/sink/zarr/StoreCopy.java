package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.FileTransaction;
import io.chunkwise.core.commit.Staging;
import io.chunkwise.core.commit.StoreFiles;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.rechunk.CellKind;
import io.chunkwise.ndarray.rechunk.Rechunker;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

import static java.util.Objects.requireNonNull;

/**
 * Replaces a store with arrays of any types and dimensions, outside a Flink job. It encodes and
 * commits as the sink does, so readers see the old store or the new one.
 */
@Internal
public final class StoreCopy implements Closeable {

    private static final String OWNER = "copy";

    private final Path path;
    private final int version;
    private final EnclosingGroups enclosing;
    private final long lastCommitAtPlanning;
    private final ZarrLog log;

    /** The metadata documents of the root and of all members, by key. */
    private final Map<String, JsonNode> documents = new TreeMap<>(EnclosingGroups.BY_DEPTH);

    private final List<String> arrays = new ArrayList<>();
    private final Map<String, String> stagedFiles = new ConcurrentHashMap<>();
    private final Queue<Staging> stagings = new ConcurrentLinkedQueue<>();
    private final Queue<Staging> idle = new ConcurrentLinkedQueue<>();
    private boolean committing;

    /**
     * @param blankIsMissing whether the blank cell is a fill value, which readers take for missing
     */
    public record Array(
            String name,
            List<Dimension> dimensions,
            CellKind kind,
            boolean blankIsMissing,
            Attributes attributes) {}

    /**
     * @param version of Zarr, or null for that of the store around the path, or else 3
     */
    public StoreCopy(Path path, @Nullable Integer version) throws IOException {
        if (version != null && version != 2 && version != 3) {
            throw new IOException("'sink.zarr-version' must be 2 or 3, but is " + version + ".");
        }
        EnclosingGroups around = EnclosingGroups.find(path, 0);
        this.path = path;
        this.version = version != null ? version : around.version() != 0 ? around.version() : 3;
        if (around.version() != 0 && around.version() != this.version) {
            throw new IOException(
                    path
                            + ": a group of a Zarr "
                            + around.version()
                            + " store cannot be written as Zarr "
                            + version);
        }
        this.enclosing = around;
        this.lastCommitAtPlanning =
                StoreMetadata.read(
                                StoreFiles.of(new Storage(), path),
                                List.of(),
                                /* overwrite= */ true,
                                /* consolidates= */ true)
                        .commitNumber();
        this.log = new GroupLog(path, enclosing, this.version, List.of());
    }

    /**
     * @param group its path in the store; empty for the root
     */
    public void addGroup(String group, Attributes attributes) throws IOException {
        for (String name : group.isEmpty() ? List.<String>of() : List.of(group.split("/", -1))) {
            requireValidName(name);
        }
        ObjectNode own = ArrayDocuments.attributes(attributes.values());
        if (version == 3) {
            documents.put(
                    key(group, "zarr.json"), StoreMetadata.newGroup(3).set("attributes", own));
        } else {
            documents.put(key(group, ".zgroup"), StoreMetadata.newGroup(2));
            documents.put(key(group, ".zattrs"), own);
        }
    }

    /**
     * Adds an array, and returns the consumer of its tiles. Any number of threads may call the
     * consumer.
     */
    public Rechunker.TileConsumer addArray(String group, Array array, Chunking chunking)
            throws IOException {
        requireValidName(array.name());
        if (chunking.isSharded() && version == 2) {
            throw new IOException("'sink.shards' needs Zarr 3.");
        }
        ArraySpec spec = spec(key(group, array.name()), array);
        TileSet tiles = new TileSet(path, List.of(spec), chunking);
        tiles.requireHeap();
        arrays.add(spec.name());
        if (version == 3) {
            documents.put(
                    key(spec.name(), "zarr.json"),
                    ArrayDocuments.version3(spec, array.dimensions(), chunking));
        } else {
            documents.put(
                    key(spec.name(), ".zarray"),
                    ArrayDocuments.version2(spec, array.dimensions(), chunking));
            documents.put(
                    key(spec.name(), ".zattrs"),
                    ArrayDocuments.version2Attributes(spec, array.dimensions()));
        }
        return (position, cells, blank) -> {
            if (!blank || !tiles.canOmitTiles()) {
                Staging staging = takeStaging();
                stagedFiles.putAll(tiles.stage(position, tiles.view(cells), staging));
                idle.add(staging);
            }
        };
    }

    public void commit() throws IOException, InterruptedException {
        for (Staging staging : stagings) {
            staging.sync();
        }
        FileTransaction<ZarrLog.Details> transaction = FileTransaction.begin(log, OWNER);
        boolean committed =
                transaction.commit(
                        null,
                        () -> {
                            // The copy may have been read from this very store.
                            if (transaction.previous().details().lastChange()
                                    > lastCommitAtPlanning) {
                                throw new ConcurrentWriterException(path);
                            }
                            new TreeMap<>(stagedFiles)
                                    .forEach(
                                            (key, staged) ->
                                                    transaction.move(log.staged(staged), key));
                            StoreMetadata.put(consolidated(), transaction);
                            ZarrNodes old = ZarrNodes.list(log.store(), arrays);
                            old.metadata().forEach(transaction::removeMetadata);
                            old.data().forEach(transaction::remove);
                            transaction.deleteStaged(
                                    stagings.stream().map(Staging::folder).toList()::contains);
                            committing = true;
                            return new ZarrLog.Details(
                                    transaction.number(), transaction.number(), List.of());
                        });
        if (!committed) {
            committing = false;
            throw new ConcurrentWriterException(path);
        }
    }

    /** Deletes what was staged, unless a commit may refer to it. */
    @Override
    public void close() throws IOException {
        if (!committing) {
            for (Staging staging : stagings) {
                staging.discard();
            }
        }
    }

    /**
     * All metadata documents with their consolidated copy. The root's come last, because readers
     * start from them.
     */
    private Map<String, JsonNode> consolidated() {
        Map<String, JsonNode> written = new LinkedHashMap<>();
        ObjectNode root = StoreMetadata.newConsolidated(version);
        ObjectNode copies =
                (ObjectNode)
                        root.at(version == 3 ? "/consolidated_metadata/metadata" : "/metadata");
        documents.forEach(
                (key, document) -> {
                    if (key.contains("/")) {
                        written.put(key, document);
                        copies.set(
                                version == 3 ? key.substring(0, key.lastIndexOf('/')) : key,
                                document);
                    }
                });
        if (version == 3) {
            written.put(
                    "zarr.json",
                    root.set(
                            "attributes",
                            requireNonNull(documents.get("zarr.json")).get("attributes")));
        } else {
            for (String key : List.of(".zattrs", ".zgroup")) {
                written.put(key, requireNonNull(documents.get(key)));
                copies.set(key, documents.get(key));
            }
            written.put(".zmetadata", root);
        }
        return written;
    }

    private ArraySpec spec(String key, Array array) {
        ElementType type = array.kind().type();
        String blank = ArraySpec.textOf(type, array.kind().blank());
        ArrayCoding coding = ArrayCoding.standard(version, array.dimensions().size(), 0, blank);
        return new ArraySpec(
                        key,
                        type.kind(),
                        type.width(),
                        0,
                        ValueEncoding.plain(array.blankIsMissing() ? List.of(blank) : List.of()),
                        coding,
                        array.attributes().values())
                .shuffled();
    }

    private Staging takeStaging() {
        Staging staging = idle.poll();
        if (staging == null) {
            staging = new Staging(log, StagedBatch.Tiles.LABEL);
            stagings.add(staging);
        }
        return staging;
    }

    private void requireValidName(String name) throws IOException {
        if (!ArraySpec.isValidName(name)) {
            throw new IOException(
                    path + ": '" + name + "' cannot be the name of a folder in a Zarr store");
        }
    }

    private static String key(String folder, String name) {
        return folder.isEmpty() ? name : folder + "/" + name;
    }
}
