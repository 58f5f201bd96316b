package io.chunkwise.core.commit;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.core.memory.DataOutputViewStreamWrapper;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.flink.util.function.ThrowingConsumer;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A folder of files that no reader looks at until a commit names them. Not thread-safe. */
@Internal
public final class Staging {

    private static final long SYNCER_IDLE_MILLIS = 200;

    private final IntentLog<?> log;
    private final String folder;

    /**
     * Syncs each file while the caller writes the next. The pool has a thread only while it has
     * work.
     */
    private final ExecutorService syncer =
            new ThreadPoolExecutor(
                    0,
                    1,
                    SYNCER_IDLE_MILLIS,
                    TimeUnit.MILLISECONDS,
                    new LinkedBlockingQueue<>(),
                    new ExecutorThreadFactory("chunkwise-sync"));

    private final Deque<Future<?>> syncs = new ArrayDeque<>();
    private int count;
    private long bytes;

    /**
     * @param label starts the folder's name. The rest is random, so no two attempts share a file.
     */
    public Staging(IntentLog<?> log, String label) {
        this.log = log;
        this.folder = label + "." + HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    }

    /** Reads a file that {@link #addData} wrote. */
    public static <T> T read(
            IntentLog<?> log,
            String name,
            FunctionWithException<DataInputView, T, IOException> reader)
            throws IOException {
        Path file = log.store().path(log.staged(name));
        try (InputStream in = log.store().storage().open(file)) {
            if (in == null) {
                throw gone(file);
            }
            return reader.apply(new DataInputViewStreamWrapper(new BufferedInputStream(in)));
        } catch (EOFException e) {
            throw new IOException(file + ": the staged file is truncated", e);
        }
    }

    public static FileNotFoundException gone(Path file) {
        return new FileNotFoundException(
                file
                        + ": the staged file is gone, so nothing was committed. If it waited for over a week, another job took it for abandoned.");
    }

    /** The total length of the files that were written. */
    public long bytes() {
        return bytes;
    }

    /** The folder's name in the staging area. */
    public String folder() {
        return folder;
    }

    /** Writes a file, and returns the name by which a commit refers to it. */
    public String add(StoreFiles.Content content) throws IOException {
        String name = folder + "/" + count++;
        bytes += log.store().write(log.staged(name), content);
        syncs.add(
                syncer.submit(
                        () -> {
                            log.store().sync(log.staged(name));
                            return name;
                        }));
        return name;
    }

    /** Writes a file that will be no part of the table, for {@link #read}. */
    public String addData(ThrowingConsumer<DataOutputView, IOException> writer) throws IOException {
        return add(
                out -> {
                    DataOutputViewStreamWrapper data =
                            new DataOutputViewStreamWrapper(new BufferedOutputStream(out));
                    writer.accept(data);
                    data.flush();
                });
    }

    /** Waits until the files are durable. */
    public void sync() throws IOException, InterruptedException {
        try {
            while (!syncs.isEmpty()) {
                syncs.remove().get();
            }
        } catch (ExecutionException e) {
            throw new IOException(
                    log.store().path(log.staged(folder)) + ": cannot be written: " + e.getCause(),
                    e.getCause());
        }
    }

    /** Deletes the files. No commit may refer to them. */
    public void discard() throws IOException {
        syncer.shutdownNow();
        if (count > 0) {
            log.store().delete(log.staged(folder));
        }
    }
}
