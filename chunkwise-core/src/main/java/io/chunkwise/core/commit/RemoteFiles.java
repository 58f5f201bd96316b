package io.chunkwise.core.commit;

import io.chunkwise.core.io.Storage;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.ExecutorUtils;
import org.apache.flink.util.function.ThrowingConsumer;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

import static java.util.Objects.requireNonNull;

/**
 * A table on a Flink file system that is not local, such as S3 or HDFS. Only single files are ever
 * renamed.
 */
final class RemoteFiles extends StoreFiles {

    /** On an object store a rename is a copy, so most of its time is spent waiting. */
    private static final int CONCURRENT_REQUESTS = 16;

    private static final int LISTING_ATTEMPTS = 10;

    RemoteFiles(Storage storage, Path root) {
        super(storage, root);
    }

    @Override
    public List<FolderEntry> list(String folder) throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                return storage().list(path(folder)).stream()
                        .map(
                                status ->
                                        new FolderEntry(
                                                status.getPath().getName(),
                                                status.isDir(),
                                                status.getModificationTime()))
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

    /** Does nothing, because closing the stream has made the file durable. */
    @Override
    public void sync(String key) {}

    /** Flink's native S3 plugin copies over a target, and Hadoop's file systems refuse to. */
    @Override
    public boolean move(String from, String to) throws IOException {
        Exception failure = null;
        try {
            fileSystem().mkdirs(requireNonNull(path(to).getParent()));
            if (fileSystem().rename(path(from), path(to))) {
                return true;
            }
        } catch (IOException | RuntimeException e) {
            failure = e;
        }
        // Each file system has its own way to report an existing target or a missing source.
        if (exists(to) || !exists(from)) {
            return false;
        }
        throw new IOException(path(from) + ": cannot be renamed to " + path(to), failure);
    }

    @Override
    public void delete(String key) throws IOException {
        if (exists(key)) {
            deleteExisting(key, /* recursive= */ true);
        }
    }

    @Override
    OutputStream create(String key) throws IOException {
        return fileSystem().create(path(key), FileSystem.WriteMode.NO_OVERWRITE);
    }

    @Override
    boolean moveIfAbsent(String from, String to) throws IOException {
        return !exists(to) && move(from, to);
    }

    @Override
    void deleteOne(String key) throws IOException {
        FileStatus status = storage().status(path(key));
        if (status != null && (!status.isDir() || list(key).isEmpty())) {
            deleteExisting(key, /* recursive= */ false);
        }
    }

    @Override
    boolean checkTarget(String key, Set<String> removed) throws IOException {
        return exists(key);
    }

    @Override
    void forEach(Collection<String> keys, ThrowingConsumer<String, IOException> action)
            throws IOException, InterruptedException {
        ExecutorService threads = Executors.newFixedThreadPool(CONCURRENT_REQUESTS);
        try {
            List<Callable<String>> requests = new ArrayList<>();
            for (String key : keys) {
                requests.add(
                        () -> {
                            action.accept(key);
                            return key;
                        });
            }
            for (Future<String> result : threads.invokeAll(requests)) {
                result.get();
            }
        } catch (ExecutionException e) {
            ExceptionUtils.rethrowIOException(ExceptionUtils.stripExecutionException(e));

        } finally {
            // No request outlives the commit that made it.
            ExecutorUtils.gracefulShutdown(1, TimeUnit.MINUTES, threads);
        }
    }

    private FileSystem fileSystem() throws IOException {
        return root().getFileSystem();
    }

    private void deleteExisting(String key, boolean recursive) throws IOException {
        if (!fileSystem().delete(path(key), recursive) && exists(key)) {
            throw new IOException(path(key) + ": cannot be deleted");
        }
    }
}
