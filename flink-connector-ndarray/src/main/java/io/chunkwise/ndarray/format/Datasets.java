package io.chunkwise.ndarray.format;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.atlas.AtlasFormat;
import io.chunkwise.ndarray.format.atlas.AtlasStore;
import io.chunkwise.ndarray.format.file.FileFormat;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.format.grib.GribFormat;
import io.chunkwise.ndarray.format.netcdf.Netcdf3Format;
import io.chunkwise.ndarray.format.netcdf.Netcdf4Format;
import io.chunkwise.ndarray.format.tiff.TiffFormat;
import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.model.TruncatedFileException;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static java.util.stream.Collectors.joining;

/** Opens datasets in whichever format they have. A format is recognised by content. */
@Internal
public final class Datasets {

    private static final Set<String> ZARR_MARKERS =
            Set.of("zarr.json", ".zgroup", ".zarray", ".zmetadata", ".chunkwise");

    /** HDF5 and GRIB are last: their signatures may lie further in, where other files have data. */
    private static final List<FileFormat> FORMATS =
            List.of(
                    new Netcdf3Format(),
                    new TiffFormat(),
                    new AtlasFormat(),
                    new Netcdf4Format(),
                    new GribFormat());

    private static final Pattern COMPRESSED_NAME =
            Pattern.compile("(?is)(.*)\\.(gz|bz2|xz|zst|z|zip)");

    private static final byte[] HDF4 = {0x0e, 0x03, 0x13, 0x01};
    private static final int LONGEST_SIGNATURE = 8;

    private Datasets() {}

    /**
     * Reads the metadata of the one dataset at a path.
     *
     * @param group a slash-separated path inside the store; empty for the root
     */
    public static Dataset open(Storage storage, Path path, String group) throws IOException {
        Store store = openStore(storage, path, group);
        Dataset dataset = store.isContainer() ? null : store.open(0);
        if (dataset == null) {
            throw new IOException(path + ": it is a store of many datasets, where one is needed");
        }
        return dataset;
    }

    /** As {@link #open}, for a path that may hold many datasets. */
    public static Store openStore(Storage storage, Path path, String group) throws IOException {
        if (!Storage.hasFolders(path)) {
            return openUrl(storage, path, group);
        }
        FileStatus status = requireStatus(storage, path);
        if (!status.isDir()) {
            return openFile(storage, path, status.getLen(), group);
        }
        Store store = findInFolder(storage, path, group);
        if (store == null) {
            for (FileStatus entry : storage.list(path)) {
                AtlasStore.refuseOldGeneration(entry.getPath());
            }
            throw new IOException(
                    path + ": not a Zarr store: it holds no zarr.json, .zgroup or .zarray");
        }
        return store;
    }

    /** Whether a folder with these entries is a Zarr store, and so not one to descend into. */
    public static boolean isZarrStore(List<FileStatus> entries) {
        return entries.stream().anyMatch(entry -> ZARR_MARKERS.contains(entry.getPath().getName()));
    }

    /**
     * What a file of a collection holds, or null if it is a stray file: one that is not data, or
     * only accompanies a data file.
     *
     * @param length the file's length, or -1 to ask for it
     * @throws TruncatedFileException if it is a data file that is not whole
     */
    public static @Nullable Store find(Storage storage, Path path, long length, String group)
            throws IOException {
        if (endsWithAny(path.getName(), FileFormat::sideFileExtensions)) {
            return null;
        }
        InputFile file =
                InputFile.open(
                        storage, path, length < 0 ? requireStatus(storage, path).getLen() : length);
        Store store = recognise(file, group);
        if (store == null && isDataName(path.getName())) {
            throw unrecognised(file);
        }
        return store;
    }

    /**
     * Opens a URL as a file, or else as a folder. A server may answer a folder's URL with anything:
     * a page, a refusal or a 404.
     */
    private static Store openUrl(Storage storage, Path url, String group) throws IOException {
        IOException failureAsFile;
        try {
            return openFile(storage, url, requireStatus(storage, url).getLen(), group);
        } catch (IOException e) {
            if (isDataName(url.getName()) && !url.getName().endsWith(".atlas")) {
                throw e;
            }
            failureAsFile = e;
        }
        Store store;
        try {
            store = findInFolder(storage, url, group);
        } catch (IOException e) {
            e.addSuppressed(failureAsFile);
            throw e;
        }
        if (store == null) {
            throw failureAsFile;
        }
        return store;
    }

    private static @Nullable Store findInFolder(Storage storage, Path folder, String group)
            throws IOException {
        Dataset zarr = ZarrStore.open(storage, folder, group);
        if (zarr != null) {
            return Store.of(zarr);
        }
        Path atlas = Storage.child(folder, AtlasStore.FILE_NAME);
        FileStatus status = storage.status(atlas);
        return status == null ? null : openFile(storage, atlas, status.getLen(), group);
    }

    private static Store openFile(Storage storage, Path path, long length, String group)
            throws IOException {
        InputFile file = InputFile.open(storage, path, length);
        Store store = recognise(file, group);
        if (store == null) {
            throw unrecognised(file);
        }
        return store;
    }

    private static @Nullable Store recognise(InputFile file, String group) throws IOException {
        for (FileFormat format : FORMATS) {
            if (format.recognises(file)) {
                return format.open(file, format.hasGroups() ? group : requireNoGroup(file, group));
            }
        }
        refuseUnreadableData(file);
        return null;
    }

    /**
     * Fails for a file that holds data which cannot be read. Passing over it as a stray file would
     * silently leave its rows out.
     */
    private static void refuseUnreadableData(InputFile file) throws IOException {
        if (file.startHas(0, HDF4)) {
            throw new IOException(file.path() + ": HDF4 is not supported");
        }
        Matcher compressed = COMPRESSED_NAME.matcher(file.path().getName());
        if (compressed.matches()
                && (isDataName(compressed.group(1)) || compressed.group(1).endsWith(".zarr"))) {
            throw new IOException(
                    file.path()
                            + ": a file that is compressed as a whole cannot be read in place. Unpack it, or leave it out with a glob.");
        }
        AtlasStore.refuseOldGeneration(file.path());
    }

    private static boolean isDataName(String name) {
        return endsWithAny(name, FileFormat::extensions);
    }

    private static boolean endsWithAny(String name, Function<FileFormat, List<String>> endings) {
        String lowerCase = name.toLowerCase(Locale.ROOT);
        return FORMATS.stream().map(endings).flatMap(List::stream).anyMatch(lowerCase::endsWith);
    }

    private static String requireNoGroup(InputFile file, String group) throws IOException {
        if (!group.replace("/", "").isEmpty()) {
            throw new IOException(
                    file.path() + ": there is no group '" + group + "': its format has none");
        }
        return "";
    }

    /**
     * The error for a file that no format recognises. A writer may write the signature last, so a
     * file with zeros in its place counts as truncated.
     */
    private static IOException unrecognised(InputFile file) {
        return file.length() < LONGEST_SIGNATURE || file.startHas(0, new byte[LONGEST_SIGNATURE])
                ? new TruncatedFileException(
                        file.path(), "its " + file.length() + " bytes have no header")
                : new IOException(
                        file.path()
                                + ": the file is damaged, or is in none of these formats: "
                                + FORMATS.stream().map(FileFormat::name).collect(joining(", ")));
    }

    private static FileStatus requireStatus(Storage storage, Path path) throws IOException {
        FileStatus status = storage.status(path);
        if (status == null) {
            throw new FileNotFoundException(path + ": no such file or folder");
        }
        return status;
    }
}
