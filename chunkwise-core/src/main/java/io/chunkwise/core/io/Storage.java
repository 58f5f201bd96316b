package io.chunkwise.core.io;

import io.chunkwise.core.io.ReadCheck.Access;
import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.SupplierWithException;

import org.jspecify.annotations.Nullable;

import java.io.EOFException;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Pattern;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Reads files from a local disk, a Flink file system or a web server, whichever a path names. Every
 * error names the file, and a file counts as missing only when the storage says that it does not
 * exist. Thread-safe.
 */
@Internal
public final class Storage {

    /** An empty, "." or ".." segment, a NUL, or a backslash, which Flink takes for a slash. */
    private static final Pattern LEADS_ELSEWHERE =
            Pattern.compile("(^|/)\\.{0,2}(/|\\z)|[\\\\\\x00]");

    private final LongAdder bytesRead;
    private final DeferredChecks deferredChecks;
    private final @Nullable ReadCheck check;

    public Storage() {
        this(new LongAdder(), new DeferredChecks(), null);
    }

    private Storage(LongAdder bytesRead, DeferredChecks deferredChecks, @Nullable ReadCheck check) {
        this.bytesRead = bytesRead;
        this.deferredChecks = deferredChecks;
        this.check = check;
    }

    /** A path as a user typed it. Without a scheme it is on the default file system. */
    public static Path parse(String text) {
        checkArgument(!text.isBlank(), "The path is empty.");
        if (HttpBackend.isUrl(text)) {
            return HttpBackend.parse(text);
        }
        // Flink would take the start of "run:3.zarr" for a scheme.
        Path path = new Path(text.matches("(?s)/.*|\\w[\\w+.-]*:/.*") ? text : "./" + text);
        boolean local = path.toUri().getScheme() == null && !path.isAbsolute();
        return local ? new Path(new File(text).getAbsolutePath()) : path;
    }

    /** The text that {@link #parse} turns back into the path. It may hold a URL's token. */
    public static String format(Path path) {
        return Backend.of(path).format(path);
    }

    /** The path as users are shown it, without a URL's query. */
    public static String display(Path path) {
        return path.toString();
    }

    /** Whether the path's storage tells folders from files, and lists them. */
    public static boolean hasFolders(Path path) {
        return Backend.of(path).hasFolders();
    }

    public static boolean isWritable(Path path) {
        return Backend.of(path).isWritable();
    }

    /** Whether each read of the path is a request that may take long to be answered. */
    public static boolean isRemote(Path path) {
        return Backend.of(path).isRemote();
    }

    /** The file of this name in the same folder. */
    public static Path sibling(Path file, String name) throws IOException {
        return child(Backend.of(file).parent(file), name);
    }

    /** The file at a relative, slash-separated name. Refuses names that lead out of the folder. */
    public static Path child(Path folder, String name) throws IOException {
        if (LEADS_ELSEWHERE.matcher(name).find()) {
            throw new IOException(folder + ": the name '" + name + "' does not stay inside it");
        }
        return Backend.of(folder).child(folder, name);
    }

    /**
     * Returns a storage that passes the version behind every status and every read to the check,
     * except for reads of a stream from {@link #open}. Where a file's version costs a request of
     * its own, the check is deferred until {@link #confirmReads} at the latest. Both storages share
     * the deferred checks and {@link #bytesRead}.
     */
    public Storage checkedBy(ReadCheck newCheck) {
        return new Storage(bytesRead, deferredChecks, newCheck);
    }

    /** Finishes the checks of all reads so far, and throws if any check has failed. */
    public void confirmReads() throws IOException {
        deferredChecks.finish();
    }

    /** Drops the checks that are left, and ends their threads. */
    public void abandonChecks() {
        deferredChecks.abandon();
    }

    public long bytesRead() {
        return bytesRead.sum();
    }

    /** The file's or folder's status, or null if it does not exist. */
    public @Nullable FileStatus status(Path file) throws IOException {
        return plainStatus(file);
    }

    /**
     * The status of a file that may lie beside a dataset, such as a world file, or null if there is
     * none. Here a {@link ForbiddenException} counts as none.
     */
    public @Nullable FileStatus optionalStatus(Path file) throws IOException {
        try {
            return status(file);
        } catch (ForbiddenException e) {
            return null;
        }
    }

    /** The file's or folder's version, or null if it does not exist. */
    public @Nullable FileVersion version(Path file) throws IOException {
        PlainStatus status = plainStatus(file);
        return status == null ? null : status.version();
    }

    private @Nullable PlainStatus plainStatus(Path file) throws IOException {
        PlainStatus status = withFileInErrors(file, () -> Backend.of(file).status(file));
        checkVersion(file, status == null ? null : status.version(), Access.STATUS);
        return status;
    }

    /** A folder's entries, ordered by name. */
    public List<FileStatus> list(Path folder) throws IOException {
        try {
            return Backend.of(folder).list(folder).stream()
                    .sorted(Comparator.comparing(entry -> entry.getPath().getName()))
                    .toList();
        } catch (FileNotFoundException e) {
            throw e;
        } catch (IOException e) {
            throw new IOException(folder + ": the folder cannot be listed: " + e.getMessage(), e);
        }
    }

    /** Exactly the range; a file that is missing or ends before it is an error. */
    public Bytes read(ByteRange range) throws IOException {
        try (FileInput in = openExisting(range.file())) {
            return read(in, range);
        }
    }

    /** Exactly the range, from a stream that is open on its file. */
    Bytes read(FileInput in, ByteRange range) throws IOException {
        Bytes bytes;
        try {
            bytes = readExactly(in, range);
        } catch (IOException e) {
            // If the file has changed, that is the better explanation.
            throwIfChanged(range.file(), e);
            throw e;
        }
        checkRead(in, range.file(), Access.RANGE);
        return bytes;
    }

    private Bytes readExactly(FileInput in, ByteRange range) throws IOException {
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
        try (FileInput in = openLazily(file)) {
            Bytes bytes = readStart(in, file, likelyLength);
            if (bytes.length() == likelyLength) {
                bytes.close();
                long length = withFileInErrors(file, in::length);
                if (length > maxLength) {
                    throw new IOException(
                            String.format(
                                    Locale.ROOT,
                                    "%s: the file has %d bytes, but the limit is %d",
                                    file,
                                    length,
                                    maxLength));
                }
                bytes = readExactly(in, new ByteRange(file, 0, (int) length));
            }
            checkRead(in, file, Access.FROM_START);
            return bytes;
        } catch (NoSuchFile e) {
            return noteMissing(file);
        }
    }

    /** Up to this many of a file's first bytes, or null if it does not exist. */
    public @Nullable Bytes readStart(Path file, int most) throws IOException {
        try (FileInput in = openLazily(file)) {
            Bytes bytes = readStart(in, file, most);
            checkRead(in, file, Access.FROM_START);
            return bytes;
        } catch (NoSuchFile e) {
            return noteMissing(file);
        }
    }

    private Bytes readStart(FileInput in, Path file, int most) throws IOException {
        try (Bytes start = Bytes.allocate(most)) {
            return start.narrow(0, fill(in, file, 0, start));
        }
    }

    private @Nullable Bytes noteMissing(Path file) throws IOException {
        checkVersion(file, null, Access.FROM_START);
        return null;
    }

    /** A stream on the file, or null if it does not exist. */
    public @Nullable FSDataInputStream open(Path file) throws IOException {
        FileInput in = null;
        try {
            in = Backend.of(file).open(file);
            in.requireExists();
            return in;
        } catch (IOException e) {
            IOUtils.closeQuietly(in);
            if (e instanceof FileNotFoundException) {
                return null;
            }
            throw failure(file, e);
        }
    }

    /** A stream on a file that should exist. */
    FileInput openExisting(Path file) throws IOException {
        try {
            return openLazily(file);
        } catch (IOException e) {
            throwIfChanged(file, e);
            throw e;
        }
    }

    /**
     * Opens a file without asking whether it exists, which saves a request to a web server. A
     * missing file may then be reported only by the first read.
     */
    private FileInput openLazily(Path file) throws IOException {
        try {
            return Backend.of(file).open(file);
        } catch (FileNotFoundException e) {
            throw new NoSuchFile(file);
        } catch (IOException e) {
            throw failure(file, e);
        }
    }

    private int fill(FileInput in, Path file, long position, Bytes into) throws IOException {
        try {
            int filled = fill(in, position, into);
            bytesRead.add(filled);
            return filled;
        } catch (FileNotFoundException e) {
            throw new NoSuchFile(file);
        } catch (IOException e) {
            throw failure(file, e);
        }
    }

    /**
     * Reads from a position until the buffer is full or the file ends, and returns the number of
     * bytes. The caller names the file in any error.
     */
    public static int fill(FSDataInputStream in, long position, Bytes into) throws IOException {
        return wrapUnchecked(
                () -> {
                    if (in.getPos() != position) {
                        in.seek(position);
                    }
                    int filled = 0;
                    while (filled < into.length()) {
                        int count =
                                in.read(
                                        into.array(),
                                        into.offset() + filled,
                                        into.length() - filled);
                        if (count < 0) {
                            break;
                        }
                        filled += count;
                    }
                    return filled;
                });
    }

    private void checkRead(FileInput in, Path file, Access access) throws IOException {
        if (check == null) {
            return;
        }
        FileVersion version = withFileInErrors(file, in::version);
        if (version != null) {
            checkVersion(file, version, access);
        } else {
            deferCheck(check, file, access);
            deferSentinelChecks(check);
        }
    }

    private void checkVersion(Path file, @Nullable FileVersion version, Access access)
            throws IOException {
        if (check != null) {
            check.check(file, version, access);
            deferSentinelChecks(check);
        }
    }

    private void deferSentinelChecks(ReadCheck readCheck) throws IOException {
        for (Path sentinel : readCheck.sentinels()) {
            deferCheck(readCheck, sentinel, Access.STATUS);
        }
    }

    private void deferCheck(ReadCheck readCheck, Path file, Access access) throws IOException {
        deferredChecks.add(
                List.of(readCheck, file, access),
                () -> checkCurrentVersion(readCheck, file, access));
    }

    private static void checkCurrentVersion(ReadCheck readCheck, Path file, Access access)
            throws IOException {
        PlainStatus status = withFileInErrors(file, () -> Backend.of(file).status(file));
        readCheck.check(file, status == null ? null : status.version(), access);
    }

    private void throwIfChanged(Path file, IOException failure) throws FileChangedException {
        try {
            if (check != null) {
                checkCurrentVersion(check, file, Access.RANGE);
            }
        } catch (FileChangedException e) {
            throw e;
        } catch (IOException e) {
            failure.addSuppressed(e);
        }
    }

    /** Flink's native S3 plugin lets its SDK's unchecked exceptions through. */
    static <T extends @Nullable Object> T wrapUnchecked(
            SupplierWithException<T, IOException> request) throws IOException {
        try {
            return request.get();
        } catch (RuntimeException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private static <T extends @Nullable Object> T withFileInErrors(
            Path file, SupplierWithException<T, IOException> request) throws IOException {
        try {
            return request.get();
        } catch (IOException e) {
            throw failure(file, e);
        }
    }

    private static IOException failure(Path file, IOException cause) {
        String message = file + ": cannot be read: " + cause.getMessage();
        if (cause instanceof FileChangedException) {
            return cause;
        }
        return cause instanceof ForbiddenException
                ? new ForbiddenException(message)
                : new IOException(message, cause);
    }

    /** A type of its own, so that an exception from a check cannot pass for a missing file. */
    private static final class NoSuchFile extends FileNotFoundException {
        private static final long serialVersionUID = 1L;

        NoSuchFile(Path file) {
            super(file + ": no such file");
        }
    }
}
