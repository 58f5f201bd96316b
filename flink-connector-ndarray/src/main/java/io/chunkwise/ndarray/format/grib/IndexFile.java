package io.chunkwise.ndarray.format.grib;

import io.chunkwise.core.io.ByteRange;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The list of offsets that forecast centres publish beside a file. Without it, each message's place
 * is known only from the one before, so a remote file takes one round trip after another. With it,
 * the headers are fetched side by side. It is only a hint: a stale index costs time, but cannot
 * change a result.
 */
final class IndexFile {

    /**
     * NCEP's {@code .idx} has "12:34567:d=...", and ECMWF's {@code .index} a JSON object a line.
     */
    private static final Pattern OFFSET =
            Pattern.compile("(?m)(?:^\\d+(?:\\.\\d+)?:|\"_offset\": *)(\\d{1,18})\\b");

    private static final int THREADS = 16;

    /** A file this small is read faster than its index is found. */
    private static final int SMALLEST_INDEXED_FILE = 256 << 10;

    private IndexFile() {}

    /** The messages that a remote file's index points at, by their offsets. */
    static Map<Long, Message> readMessages(InputFile file) throws IOException {
        if (file.length() <= SMALLEST_INDEXED_FILE || !Storage.isRemote(file.path())) {
            return Map.of();
        }
        List<Long> offsets = offsets(file);
        Inventory.requireFewEnough(file, offsets.size());
        Map<Long, Message> messages = new ConcurrentHashMap<>();
        List<Callable<Message>> reads = new ArrayList<>();
        for (long offset : offsets) {
            reads.add(() -> messages.put(offset, Message.read(new HeaderReader(file), offset)));
        }
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        try {
            // A read that fails here is repeated, and reported, if a message does start there.
            threads.invokeAll(reads);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException(file.path() + ": interrupted while reading headers");
        } finally {
            threads.shutdownNow();
        }
        return messages;
    }

    private static List<Long> offsets(InputFile file) throws IOException {
        String name = file.path().getName();
        String stem = name.replaceFirst("\\.[^.]*$", "");
        for (String index : List.of(name + ".idx", stem + ".index", name + ".index")) {
            String text = readText(file, index);
            if (!text.isEmpty()) {
                return OFFSET.matcher(text)
                        .results()
                        .map(offset -> Long.parseLong(offset.group(1)))
                        .distinct()
                        .toList();
            }
        }
        return List.of();
    }

    /** Empty if there is no such file, or if it is too large to be an index. */
    private static String readText(InputFile file, String name) throws IOException {
        Path path = Storage.sibling(file.path(), name);
        FileStatus status = file.storage().optionalStatus(path);
        if (status == null || status.isDir() || status.getLen() > Limits.MAX_METADATA_BYTES) {
            return "";
        }
        try (Bytes bytes = file.storage().read(new ByteRange(path, 0, (int) status.getLen()))) {
            return UTF_8.decode(bytes.buffer()).toString();
        }
    }
}
