package io.chunkwise.ndarray.format.zarr.commit;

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
import java.io.OutputStream;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A folder of files that no reader looks at until a commit names them. Not thread-safe. */
@Internal
public final class Staging {

    static final String ROOT = CommitLog.WORK_FOLDER + "/staged";

    private static final long SYNCER_IDLE_MILLIS = 200;

    private final StoreFiles files;
    private final String folder;

    /** Syncs each file as the next is compressed. It has a thread only while it has work. */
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
    public Staging(StoreFiles files, String label) {
        this.files = files;
        this.folder = label + "." + HexFormat.of().toHexDigits(new SecureRandom().nextLong());
    }

    /** The names of all staging folders in a store. */
    static List<String> folders(StoreFiles files) throws IOException {
        return files.list(ROOT).stream().map(StoreFiles.Listed::name).toList();
    }

    /** The label that a folder was made with. */
    static String label(String folder) {
        return folder.substring(0, Math.max(0, folder.lastIndexOf('.')));
    }

    /** The key of a staged file or folder. */
    public static String key(String name) {
        return ROOT + "/" + name;
    }

    /** Reads a file that {@link #addData} wrote. */
    public static <T> T read(
            StoreFiles files,
            String name,
            FunctionWithException<DataInputView, T, IOException> reader)
            throws IOException {
        Path file = files.path(key(name));
        try (InputStream in = files.storage().open(file)) {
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
                        + ": the staged file is gone, so nothing was committed. Another writer may have removed it.");
    }

    /** What the files hold together. */
    public long bytes() {
        return bytes;
    }

    String folder() {
        return folder;
    }

    /** Writes a file, and returns the name by which a commit refers to it. */
    public String add(StoreFiles.Content content) throws IOException {
        String name = folder + "/" + count++;
        try {
            files.write(key(name), out -> content.writeTo(new MeteredStream(out)));
        } catch (IOException e) {
            throw new IOException(files.path(key(name)) + ": cannot be written: " + e, e);
        }
        syncs.add(
                syncer.submit(
                        () -> {
                            files.sync(key(name));
                            return name;
                        }));
        return name;
    }

    /** Writes a file that is no part of Zarr, for {@link #read}. */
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
                    files.path(key(folder)) + ": cannot be written: " + e.getCause(), e.getCause());
        }
    }

    /** Deletes the files, which nothing may refer to. */
    public void discard() throws IOException {
        syncer.shutdownNow();
        if (count > 0) {
            files.delete(key(folder));
        }
    }

    /** Counts bytes, and passes them on in steps. */
    private final class MeteredStream extends OutputStream {

        /** The JDK copies each write through a native buffer of the same size, and keeps it. */
        private static final int STEP = 256 << 10;

        private final OutputStream out;

        MeteredStream(OutputStream out) {
            this.out = out;
        }

        @Override
        public void write(int value) throws IOException {
            out.write(value);
            bytes++;
        }

        @Override
        public void write(byte[] data, int offset, int length) throws IOException {
            for (int done = 0; done < length; done += STEP) {
                out.write(data, offset + done, Math.min(STEP, length - done));
            }
            bytes += length;
        }
    }
}
