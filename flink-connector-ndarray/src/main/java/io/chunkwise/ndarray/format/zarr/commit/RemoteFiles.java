package io.chunkwise.ndarray.format.zarr.commit;

import io.chunkwise.core.io.Storage;

import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.ExecutorUtils;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

import static java.util.Objects.requireNonNull;

/** A store on any other of Flink's file systems. Only single files are ever renamed. */
final class RemoteFiles extends StoreFiles {

    /** On an object store a rename is a copy, which takes mostly waiting. */
    private static final int CONCURRENT_REQUESTS = 16;

    private static final int LISTING_ATTEMPTS = 10;

    RemoteFiles(Storage storage, Path root) {
        super(storage, root);
    }

    @Override
    public List<Listed> list(String folder) throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                return storage().list(path(folder)).stream()
                        .map(status -> new Listed(status.getPath().getName(), status.isDir()))
                        .toList();
            } catch (IOException e) {
                if (!exists(folder)) {
                    return List.of();
                }
                // Some listings fail if an entry is deleted meanwhile, as old records of the log
                // are.
                if (!(e instanceof FileNotFoundException) || attempt == LISTING_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    @Override
    void write(String key, Content content) throws IOException {
        try (OutputStream out = fileSystem().create(path(key), FileSystem.WriteMode.NO_OVERWRITE)) {
            content.writeTo(out);
        }
    }

    /** Closing the stream has done it. */
    @Override
    void sync(String key) {}

    @Override
    boolean replacesAtomically() {
        return false;
    }

    @Override
    void move(String from, String to) throws IOException {
        // Hadoop's file systems do not rename over a file.
        delete(to);
        if (!rename(from, to)) {
            throw new IOException(path(from) + ": cannot be renamed to " + path(to));
        }
    }

    @Override
    boolean moveIfAbsent(String from, String to) throws IOException {
        return !exists(to) && rename(from, to);
    }

    @Override
    void delete(String key) throws IOException {
        if (exists(key) && !fileSystem().delete(path(key), true) && exists(key)) {
            throw new IOException(path(key) + ": cannot be deleted");
        }
    }

    @Override
    void forEach(Collection<String> keys, Action action) throws IOException, InterruptedException {
        ExecutorService threads = Executors.newFixedThreadPool(CONCURRENT_REQUESTS);
        try {
            List<Callable<String>> requests = new ArrayList<>();
            for (String key : keys) {
                requests.add(
                        () -> {
                            action.run(key);
                            return key;
                        });
            }
            for (Future<String> result : threads.invokeAll(requests)) {
                result.get();
            }
        } catch (ExecutionException e) {
            ExceptionUtils.rethrowIOException(ExceptionUtils.stripExecutionException(e));

        } finally {
            // A request that outlived this attempt could undo a move that the next one has made.
            ExecutorUtils.gracefulShutdown(1, TimeUnit.MINUTES, threads);
        }
    }

    private FileSystem fileSystem() throws IOException {
        return root().getFileSystem();
    }

    private boolean rename(String from, String to) throws IOException {
        fileSystem().mkdirs(requireNonNull(path(to).getParent()));
        return fileSystem().rename(path(from), path(to));
    }
}
