package io.chunkwise.core.io;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.flink.util.function.SupplierWithException;

import org.jspecify.annotations.Nullable;

import java.io.EOFException;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Pattern;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Reads files through Flink's {@link FileSystem}, or from a web server. Every error names the file,
 * and a file counts as missing only when the file system says that it does not exist.
 */
@Internal
public final class Storage {

    /** The JDK copies each read through a native buffer of the same size. */
    private static final int READ_STEP = 256 << 10;

    /** An empty, "." or ".." segment, a NUL, or a backslash, which Flink takes for a slash. */
    private static final Pattern LEADS_ELSEWHERE =
            Pattern.compile("(^|/)\\.{0,2}(/|\\z)|[\\\\\\x00]");

    private final LongAdder bytesRead = new LongAdder();

    /** A path as a user typed it. Without a scheme it is on the default file system. */
    public static Path parse(String text) {
        checkArgument(!text.isBlank(), "The path is empty.");
        if (Urls.isUrl(text)) {
            return Urls.parse(text);
        }
        // Flink would take the start of "run:3.zarr" for a scheme.
        Path path = new Path(text.matches("(?s)/.*|\\w[\\w+.-]*:/.*") ? text : "./" + text);
        boolean local = path.toUri().getScheme() == null && !path.isAbsolute();
        return local ? new Path(new File(text).getAbsolutePath()) : path;
    }

    /** The text that {@link #parse} turns back into the path. It may hold a URL's token. */
    public static String format(Path path) {
        return isHttp(path) ? path.toUri().toString() : path.toString();
    }

    /** The path as users are shown it, without a URL's query. */
    public static String display(Path path) {
        return path.toString();
    }

    /** Whether the path is on a web server, which has no folders and lists nothing. */
    public static boolean isHttp(Path path) {
        String scheme = path.toUri().getScheme();
        return "http".equals(scheme) || "https".equals(scheme);
    }

    /** Whether each read of the path is a request that may take long to be answered. */
    public static boolean isRemote(Path path) throws IOException {
        return isHttp(path) || !isLocal(fileSystem(path));
    }

    /** The file of this name in the same folder. */
    public static Path sibling(Path file, String name) throws IOException {
        return child(isHttp(file) ? Urls.parent(file.toUri()) : file.getParent(), name);
    }

    /** The file at a relative, slash-separated name. Refuses names that lead out of the folder. */
    public static Path child(Path folder, String name) throws IOException {
        if (LEADS_ELSEWHERE.matcher(name).find()) {
            throw new IOException(folder + ": the name '" + name + "' does not stay inside it");
        }
        URI uri = folder.toUri();
        return isHttp(folder)
                ? Urls.child(uri, name)
                : new Path(uri.getScheme(), uri.getAuthority(), uri.getPath() + "/" + name);
    }

    public long bytesRead() {
        return bytesRead.sum();
    }

    /** The file's or folder's status, or null if it does not exist. */
    public @Nullable FileStatus status(Path file) throws IOException {
        if (isHttp(file)) {
            try (HttpInput in = new HttpInput(file.toUri())) {
                return new PlainStatus(file, in.length(), 0, false);
            } catch (FileNotFoundException e) {
                return null;
            } catch (IOException e) {
                throw failure(file, e);
            }
        }
        return unlessMissing(file, fileSystem -> fileSystem.getFileStatus(file));
    }

    /** A folder's entries, ordered by name. */
    public List<FileStatus> list(Path folder) throws IOException {
        if (isHttp(folder)) {
            throw new IOException(
                    folder
                            + ": a web server lists no folders, so a Zarr store there needs consolidated metadata");
        }
        FileSystem fileSystem = fileSystem(folder);
        List<FileStatus> entries =
                isLocal(fileSystem) ? LocalFolders.list(folder) : listRemote(fileSystem, folder);
        return entries.stream().sorted(Comparator.comparing(e -> e.getPath().getName())).toList();
    }

    private static List<FileStatus> listRemote(FileSystem fileSystem, Path folder)
            throws IOException {
        FileStatus[] entries;
        try {
            entries = checked(() -> fileSystem.listStatus(folder));
        } catch (FileNotFoundException e) {
            throw e;
        } catch (IOException e) {
            throw failure(folder, e);
        }
        if (entries == null) {
            throw new IOException(folder + ": the folder cannot be listed");
        }
        return List.of(entries);
    }

    /** Exactly the range; a file that is missing or ends before it is an error. */
    public Bytes read(ByteRange range) throws IOException {
        try (FSDataInputStream in = openExisting(range.file())) {
            return read(in, range);
        }
    }

    /** Exactly the range, from a stream that is open on its file. */
    Bytes read(FSDataInputStream in, ByteRange range) throws IOException {
        Bytes bytes = Bytes.allocate(range.length());
        if (fill(in, range.file(), range.offset(), bytes) < range.length()) {
            bytes.close();
            throw new EOFException(
                    String.format(
                            Locale.ROOT,
                            "%s: the file is truncated: it ends before byte %d",
                            range.file(),
                            range.end()));
        }
        return bytes;
    }

    /**
     * A whole file, or null if it does not exist.
     *
     * @param likelyLength up to this length the file is read without asking for its size first
     * @param maxLength a longer file is refused
     */
    public @Nullable Bytes readWhole(Path file, int likelyLength, int maxLength)
            throws IOException {
        try (FSDataInputStream in = openLazily(file)) {
            try (Bytes start = readStart(in, file, likelyLength)) {
                if (in == null || start == null) {
                    return null;
                }
                if (start.length() < likelyLength) {
                    return start.narrow(0, start.length());
                }
            }
            long length =
                    in instanceof HttpInput http
                            ? http.length()
                            : fileSystem(file).getFileStatus(file).getLen();
            if (length > maxLength) {
                throw new IOException(
                        String.format(
                                Locale.ROOT,
                                "%s: the file has %d bytes, but the limit is %d",
                                file,
                                length,
                                maxLength));
            }
            return read(in, new ByteRange(file, 0, (int) length));
        }
    }

    /** Up to this many of a file's first bytes, or null if it does not exist. */
    public @Nullable Bytes readStart(Path file, int most) throws IOException {
        try (FSDataInputStream in = openLazily(file)) {
            return readStart(in, file, most);
        }
    }

    private @Nullable Bytes readStart(@Nullable FSDataInputStream in, Path file, int most)
            throws IOException {
        if (in == null) {
            return null;
        }
        try (Bytes start = Bytes.allocate(most)) {
            return start.narrow(0, fill(in, file, 0, start));
        } catch (FileNotFoundException e) {
            // Only a web server says so this late.
            return null;
        }
    }

    private @Nullable FSDataInputStream openLazily(Path file) throws IOException {
        return isHttp(file) ? openExisting(file) : open(file);
    }

    /** A stream on the file, or null if it does not exist. */
    public @Nullable FSDataInputStream open(Path file) throws IOException {
        if (isHttp(file)) {
            return status(file) == null ? null : openExisting(file);
        }
        return unlessMissing(file, fileSystem -> fileSystem.open(file));
    }

    /**
     * Reads from a position until the buffer is full or the file ends, and returns the number of
     * bytes. The caller names the file in any error.
     */
    public static int fill(FSDataInputStream in, long position, Bytes into) throws IOException {
        int step = in instanceof HttpInput ? Integer.MAX_VALUE : READ_STEP;
        return checked(
                () -> {
                    if (in.getPos() != position) {
                        in.seek(position);
                    }
                    int filled = 0;
                    while (filled < into.length()) {
                        int wanted = Math.min(step, into.length() - filled);
                        int count = in.read(into.array(), into.offset() + filled, wanted);
                        if (count < 0) {
                            break;
                        }
                        filled += count;
                    }
                    return filled;
                });
    }

    /** A stream on a file that should exist. A web server is not asked before the first read. */
    FSDataInputStream openExisting(Path file) throws IOException {
        FSDataInputStream in = isHttp(file) ? new HttpInput(file.toUri()) : open(file);
        if (in == null) {
            throw new FileNotFoundException(file + ": no such file");
        }
        return in;
    }

    private static FileSystem fileSystem(Path file) throws IOException {
        return file.getFileSystem();
    }

    private int fill(FSDataInputStream in, Path file, long position, Bytes into)
            throws IOException {
        try {
            int filled = fill(in, position, into);
            bytesRead.add(filled);
            return filled;
        } catch (IOException e) {
            throw in instanceof HttpInput
                            && in.getPos() == position
                            && e instanceof FileNotFoundException
                    ? new FileNotFoundException(file + ": no such file")
                    : failure(file, e);
        }
    }

    private static boolean isLocal(FileSystem fileSystem) {
        return "file".equals(fileSystem.getUri().getScheme());
    }

    private static <T> @Nullable T unlessMissing(
            Path file, FunctionWithException<FileSystem, T, IOException> request)
            throws IOException {
        FileSystem fileSystem = fileSystem(file);
        for (int attempt = 1; ; attempt++) {
            try {
                return checked(() -> request.apply(fileSystem));
            } catch (IOException e) {
                if (isMissing(fileSystem, file, e)) {
                    return null;
                }
                // Not found, and yet not missing: a writer may have made it in between.
                if (!(e instanceof FileNotFoundException) || attempt == 2) {
                    throw failure(file, e);
                }
            }
        }
    }

    private static boolean isMissing(FileSystem fileSystem, Path file, IOException failure) {
        if (isLocal(fileSystem)) {
            return isMissingLocally(new File(file.getPath()).toPath());
        }
        try {
            // The Presto S3 plugin reports a missing key with an exception of its own.
            return failure instanceof FileNotFoundException
                    || !checked(() -> fileSystem.exists(file));
        } catch (IOException e) {
            failure.addSuppressed(e);
            return false;
        }
    }

    /**
     * java.io also says "not found" for a denied permission, for too many open files and for a link
     * whose target is gone.
     */
    private static boolean isMissingLocally(java.nio.file.Path file) {
        java.nio.file.Path parent = file.toAbsolutePath().getParent();
        return parent != null
                && (Files.isDirectory(parent)
                        ? Files.notExists(file, LinkOption.NOFOLLOW_LINKS)
                        : isMissingLocally(parent));
    }

    /** Flink's native S3 plugin lets its SDK's unchecked exceptions through. */
    private static <T> T checked(SupplierWithException<T, IOException> request) throws IOException {
        try {
            return request.get();
        } catch (RuntimeException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private static IOException failure(Path file, IOException cause) {
        return new IOException(file + ": cannot be read: " + cause.getMessage(), cause);
    }
}
