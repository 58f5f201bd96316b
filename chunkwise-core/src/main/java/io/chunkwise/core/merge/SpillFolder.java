package io.chunkwise.core.merge;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.util.FileUtils;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Local scratch files. The folder is made on first use, and closing removes all of it. */
@Internal
public final class SpillFolder implements Closeable {

    private final Path parent;

    private @Nullable Path folder;
    private long files;

    public SpillFolder(Path parent) {
        this.parent = parent;
    }

    /** A folder in one of the TaskManager's {@code io.tmp.dirs}, chosen by subtask. */
    public static SpillFolder of(Configuration configuration, int subtask) {
        String[] parents = ConfigurationUtils.parseTempDirectories(configuration);
        return new SpillFolder(Path.of(parents[subtask % parents.length]));
    }

    /** A name that no file has. */
    public synchronized Path newFile() throws IOException {
        if (folder == null) {
            folder = Files.createTempDirectory(parent, "chunkwise-spill-");
        }
        return folder.resolve(Long.toString(files++));
    }

    /** How many files were asked for so far. */
    public synchronized long filesMade() {
        return files;
    }

    @Override
    public synchronized void close() throws IOException {
        if (folder != null) {
            FileUtils.deleteDirectory(folder.toFile());
            folder = null;
        }
    }
}
