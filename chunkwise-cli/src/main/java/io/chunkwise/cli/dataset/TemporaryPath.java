package io.chunkwise.cli.dataset;

import org.apache.flink.util.FileUtils;
import org.apache.flink.util.ShutdownHookUtil;

import org.slf4j.LoggerFactory;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;

/** A local file or folder that is deleted on closing, or when the user ends the process first. */
public final class TemporaryPath implements Closeable {

    /**
     * Writers go on while the process ends, and may add a file to a folder that is being deleted.
     */
    private static final int ATTEMPTS = 20;

    private final File file;
    private final Thread onExit = new Thread(this::deleteOnExit, "chunkwise-leftover");
    private volatile boolean kept;

    public TemporaryPath(java.nio.file.Path path) {
        this.file = path.toFile();
        Runtime.getRuntime().addShutdownHook(onExit);
    }

    /** Cancels the deletion. */
    public void keep() {
        kept = true;
    }

    @Override
    public void close() throws IOException {
        if (!kept) {
            FileUtils.deleteFileOrDirectory(file);
        }
        ShutdownHookUtil.removeShutdownHook(
                onExit, "TemporaryPath", LoggerFactory.getLogger(TemporaryPath.class));
    }

    private void deleteOnExit() {
        for (int attempt = 0; attempt < ATTEMPTS && !kept && file.exists(); attempt++) {
            try {
                FileUtils.deleteFileOrDirectory(file);
            } catch (IOException e) {
                LoggerFactory.getLogger(TemporaryPath.class)
                        .debug("{} is not deleted yet.", file, e);
            }
        }
    }
}
