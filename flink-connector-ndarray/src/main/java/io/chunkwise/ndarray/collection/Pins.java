package io.chunkwise.ndarray.collection;

import io.chunkwise.core.io.FileVersion;
import io.chunkwise.core.io.ForbiddenException;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.atlas.AtlasStore;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Takes the {@link Pin} of an entry. */
@Internal
public final class Pins {

    /** The first of these that a store has is the one that its readers start from. */
    private static final List<String> ROOT_FILES =
            List.of("zarr.json", ".zmetadata", ".zgroup", ".zarray", AtlasStore.FILE_NAME);

    private static final List<String> ENCODING_ATTRIBUTES =
            List.of(
                    "scale_factor",
                    "add_offset",
                    "_FillValue",
                    "missing_value",
                    "units",
                    "calendar");

    private Pins() {}

    /**
     * The entry with a pin of its present state. This needs no request for files whose listing has
     * told their length and time.
     */
    public static Entry pin(Storage storage, Entry entry, String group) throws IOException {
        long time = System.currentTimeMillis();
        Map<Path, FileVersion> versions = new HashMap<>();
        Map<Path, SinkCommit> commits = new HashMap<>();
        for (DataFile file : entry.files()) {
            if (file.isUnsized() && !pinUrlOfFile(storage, file.path(), versions)) {
                commits.put(file.path(), SinkCommit.of(storage, file.path(), group));
                pinRootFile(storage, file.path(), versions);
            }
        }
        for (FileVersion version : versions.values()) {
            // The storage's clock may be ahead of ours. Writers write the root metadata last, so
            // its time is no earlier than that of any chunk.
            time = Math.max(time, version.modified());
        }
        return entry.with(new Pin(time, Map.copyOf(versions), Map.copyOf(commits), null));
    }

    private static boolean pinUrlOfFile(Storage storage, Path url, Map<Path, FileVersion> into) {
        if (Storage.hasFolders(url) || url.getName().endsWith(".zarr")) {
            return false;
        }
        FileVersion version;
        try {
            version = storage.version(url);
        } catch (IOException e) {
            // A server may answer a folder's URL with anything. Opening reports a real failure.
            return false;
        }
        // A page that lists a folder is made anew for each request, and so has no version.
        if (version == null
                || (version.modified() == 0
                        && version.etag().isEmpty()
                        && !url.getName().contains("."))) {
            return false;
        }
        into.put(url, version);
        return true;
    }

    private static void pinRootFile(Storage storage, Path root, Map<Path, FileVersion> into)
            throws IOException {
        for (String name : ROOT_FILES) {
            Path file = Storage.child(root, name);
            FileVersion version;
            try {
                version = storage.version(file);
            } catch (ForbiddenException e) {
                continue;
            }
            if (version != null) {
                into.put(file, version.portable());
                return;
            }
        }
    }

    /**
     * An append test that watches the first chunk of a store's largest variable. It is null if that
     * chunk is missing, or has room for more cells.
     *
     * @param columns the variables whose encodings matter
     */
    public static Pin.@Nullable ChunkVersionTest untouchedChunk(
            Storage storage, Dataset dataset, List<String> columns) throws IOException {
        Variable largest = largest(dataset.variables());
        if (largest == null) {
            return null;
        }
        ChunkGrid chunks = largest.chunks();
        int[] fileShape = chunks.fileShape();
        if (IntStream.range(0, fileShape.length)
                .anyMatch(axis -> fileShape[axis] > largest.dimensions().get(axis).length())) {
            return null;
        }
        StoredChunk first = chunks.locate(new long[fileShape.length]);
        FileVersion version = first == null ? null : storage.version(first.file());
        return first == null || version == null
                ? null
                : new Pin.ChunkVersionTest(
                        first.file(),
                        version.portable(),
                        lengths(dataset),
                        encodings(dataset, columns));
    }

    /** The readable variable with the most cells, unless none has any. */
    public static @Nullable Variable largest(List<Variable> variables) {
        return variables.stream()
                .filter(variable -> variable.chunks().refusal().isEmpty() && cells(variable) > 0)
                .max(
                        Comparator.comparingLong(Pins::cells)
                                .thenComparing(variable -> !isDimensionCoordinate(variable)))
                .orElse(null);
    }

    private static boolean isDimensionCoordinate(Variable variable) {
        return variable.dimensions().stream().anyMatch(own -> own.name().equals(variable.name()));
    }

    private static long cells(Variable variable) {
        return Limits.product(
                variable.dimensions().stream().mapToLong(Dimension::length).toArray());
    }

    /** The greatest length of each dimension. */
    public static Map<String, Long> lengths(Dataset dataset) {
        return dataset.dimensions().stream()
                .collect(Collectors.toMap(Dimension::name, Dimension::length, Math::max));
    }

    /** See {@link Pin.ChunkVersionTest#encodings}. It is the same in every process. */
    public static int encodings(Dataset dataset, List<String> columns) {
        List<String> parts = new ArrayList<>();
        for (Variable variable : dataset.variables()) {
            if (columns.stream().anyMatch(variable.name()::equalsIgnoreCase)) {
                parts.add(variable.type().kind().name() + variable.type().width());
                for (String attribute : ENCODING_ATTRIBUTES) {
                    parts.add(Objects.toString(variable.attributes().get(attribute)));
                }
            }
        }
        return parts.hashCode();
    }
}
