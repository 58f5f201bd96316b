package io.chunkwise.cli;

import io.chunkwise.core.io.Storage;

import org.apache.flink.core.fs.Path;

import java.util.List;
import java.util.Locale;
import java.util.Set;

import static java.util.stream.Collectors.joining;

/** The formats that the launcher writes. The extension of the target's name selects the format. */
enum FileKind {
    ZARR(".zarr"),
    NETCDF(".nc"),
    GEOTIFF(".tif", ".tiff"),
    PNG(".png"),
    PARQUET(".parquet"),
    ARROW(".arrow", ".feather"),
    CSV(".csv");

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> extensions;

    FileKind(String... extensions) {
        this.extensions = List.of(extensions);
    }

    static FileKind of(Path target, Set<FileKind> allowed) {
        String name = target.getName().toLowerCase(Locale.ROOT);
        return allowed.stream()
                .filter(kind -> kind.extensions.stream().anyMatch(name::endsWith))
                .findFirst()
                .orElseThrow(
                        () ->
                                new IllegalArgumentException(
                                        Storage.display(target)
                                                + ": the name must end in one of "
                                                + allowed.stream()
                                                        .map(kind -> kind.extensions.get(0))
                                                        .collect(joining(", "))));
    }
}
