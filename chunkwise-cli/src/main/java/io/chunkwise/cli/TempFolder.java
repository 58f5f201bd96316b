package io.chunkwise.cli;

import org.apache.flink.util.FileUtils;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * Gives the process a temporary folder of its own. Flink and the native libraries leave files
 * behind when the JVM exits, and this way one deletion takes them all.
 */
final class TempFolder {

    private static final String PROPERTY = "java.io.tmpdir";
    private static final int DELETE_ATTEMPTS = 5;

    private TempFolder() {}

    static Path path() {
        return Path.of(System.getProperty(PROPERTY));
    }

    /**
     * Call this before anything else asks for the temporary folder, since many libraries cache its
     * path.
     */
    static void install() throws IOException {
        Path folder =
                path().resolve(
                                "chunkwise-"
                                        + ProcessHandle.current().pid()
                                        + "-"
                                        + System.nanoTime());
        try {
            Files.createDirectory(
                    folder,
                    PosixFilePermissions.asFileAttribute(
                            PosixFilePermissions.fromString("rwx------")));
        } catch (IOException e) {
            throw new IOException(path() + ": no temporary folder can be made here: " + e, e);
        }
        System.setProperty(PROPERTY, folder.toString());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> delete(folder), "chunkwise-cleanup"));
    }

    /** Tasks that are still running may add files meanwhile, which fails a deletion. */
    private static void delete(Path folder) {
        EmbeddedClusters.awaitStart();
        for (int attempt = 0; attempt < DELETE_ATTEMPTS && Files.exists(folder); attempt++) {
            FileUtils.deleteDirectoryQuietly(folder.toFile());
        }
    }
}
