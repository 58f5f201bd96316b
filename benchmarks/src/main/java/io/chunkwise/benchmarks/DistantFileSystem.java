package io.chunkwise.benchmarks;

import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;

/**
 * The local files as {@code distant:} paths, on which every request waits as on an object store.
 */
public final class DistantFileSystem implements FileSystemFactory {

    static final String SCHEME = "distant";
    static final int LATENCY_MILLIS = 50;

    @Override
    public String getScheme() {
        return SCHEME;
    }

    @Override
    public FileSystem create(URI uri) {
        return new LocalFileSystem() {
            @Override
            public URI getUri() {
                return URI.create(SCHEME + ":///");
            }

            /** The connector opens a stream for each read. */
            @Override
            public FSDataInputStream open(Path file) throws IOException {
                try {
                    Thread.sleep(LATENCY_MILLIS);
                } catch (InterruptedException e) {
                    throw new InterruptedIOException(file.toString());
                }
                return super.open(file);
            }
        };
    }
}
