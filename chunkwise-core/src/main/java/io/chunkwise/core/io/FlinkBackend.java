package io.chunkwise.core.io;

import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.function.FunctionWithException;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;

import static io.chunkwise.core.io.Storage.wrapUnchecked;

/** Files on any file system that Flink has a plugin for, such as S3. */
enum FlinkBackend implements Backend {
    INSTANCE;

    @Override
    public boolean isRemote() {
        return true;
    }

    @Override
    public boolean hasFolders() {
        return true;
    }

    @Override
    public boolean isWritable() {
        return true;
    }

    @Override
    public @Nullable PlainStatus status(Path path) throws IOException {
        FileStatus status = unlessMissing(path, fileSystem -> fileSystem.getFileStatus(path));
        return status == null
                ? null
                : new PlainStatus(
                        status.getPath(),
                        new FileVersion(status.getLen(), status.getModificationTime()),
                        status.isDir());
    }

    @Override
    public List<FileStatus> list(Path folder) throws IOException {
        FileStatus[] entries = wrapUnchecked(() -> folder.getFileSystem().listStatus(folder));
        if (entries == null) {
            throw new IOException("the file system gives no listing");
        }
        return List.of(entries);
    }

    @Override
    public FileInput open(Path file) throws IOException {
        FileInput in = unlessMissing(file, fileSystem -> new FlinkInput(fileSystem, file));
        if (in == null) {
            throw new FileNotFoundException();
        }
        return in;
    }

    private static <T> @Nullable T unlessMissing(
            Path file, FunctionWithException<FileSystem, T, IOException> request)
            throws IOException {
        FileSystem fileSystem = file.getFileSystem();
        try {
            return wrapUnchecked(() -> request.apply(fileSystem));
        } catch (FileNotFoundException e) {
            return null;
        } catch (IOException e) {
            // The Presto S3 plugin reports a missing key with an exception of its own.
            try {
                if (!wrapUnchecked(() -> fileSystem.exists(file))) {
                    return null;
                }
            } catch (IOException alsoFailed) {
                e.addSuppressed(alsoFailed);
            }
            throw e;
        }
    }
}
