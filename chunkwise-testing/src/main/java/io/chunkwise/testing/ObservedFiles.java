package io.chunkwise.testing;

import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataInputStreamWrapper;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/**
 * Watches what is read from one folder through its {@code observed:} path, and can delay or fail
 * those reads. It sees every task of a cluster in this JVM.
 */
public final class ObservedFiles implements AutoCloseable {

    private static final List<ObservedFiles> ALL = new CopyOnWriteArrayList<>();

    private final String folder;
    private final Queue<String> opened = new ConcurrentLinkedQueue<>();
    private final LongAdder bytesRead = new LongAdder();
    private final LongAdder listings = new LongAdder();
    private final AtomicInteger openNow = new AtomicInteger();
    private final AtomicInteger mostOpen = new AtomicInteger();
    private volatile Hook beforeOpen = file -> {};

    /** Runs while a file is being opened. */
    @FunctionalInterface
    public interface Hook {
        void run(String relativePath) throws IOException, InterruptedException;
    }

    private ObservedFiles(String folder) {
        this.folder = folder;
    }

    public static ObservedFiles in(java.nio.file.Path folder) {
        ObservedFiles files = new ObservedFiles(folder.toAbsolutePath() + "/");
        ALL.add(files);
        return files;
    }

    /** The path to give to the code under test. */
    public String path() {
        return "observed:" + folder;
    }

    public void onOpen(Hook hook) {
        beforeOpen = hook;
    }

    /** The relative path of each attempt to open a file. */
    public List<String> opened() {
        return List.copyOf(opened);
    }

    public long bytesRead() {
        return bytesRead.sum();
    }

    public long listings() {
        return listings.sum();
    }

    public int openNow() {
        return openNow.get();
    }

    public int mostOpenAtOnce() {
        return mostOpen.get();
    }

    public void reset() {
        opened.clear();
        bytesRead.reset();
        listings.reset();
        mostOpen.set(0);
    }

    @Override
    public void close() {
        ALL.remove(this);
    }

    private static Optional<ObservedFiles> watching(Path file) {
        return ALL.stream()
                .filter(files -> (file.getPath() + "/").startsWith(files.folder))
                .findFirst();
    }

    private FSDataInputStream open(Path file) throws IOException {
        String name = file.getPath().substring(folder.length());
        opened.add(name);
        mostOpen.accumulateAndGet(openNow.incrementAndGet(), Math::max);
        try {
            beforeOpen.run(name);
            return new CountingStream(new LocalFileSystem().open(file));
        } catch (InterruptedException e) {
            openNow.decrementAndGet();
            throw new InterruptedIOException(name);
        } catch (IOException e) {
            openNow.decrementAndGet();
            throw e;
        }
    }

    private final class CountingStream extends FSDataInputStreamWrapper {
        private boolean closed;

        CountingStream(FSDataInputStream in) {
            super(in);
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            int count = super.read(into, offset, length);
            bytesRead.add(Math.max(0, count));
            return count;
        }

        @Override
        public void close() throws IOException {
            openNow.addAndGet(closed ? 0 : -1);
            closed = true;
            super.close();
        }
    }

    /** Installs the {@code observed} scheme. */
    public static final class Factory implements FileSystemFactory {
        @Override
        public String getScheme() {
            return "observed";
        }

        @Override
        public FileSystem create(URI uri) {
            return new LocalFileSystem() {
                @Override
                public URI getUri() {
                    return URI.create("observed:///");
                }

                @Override
                public FSDataInputStream open(Path file) throws IOException {
                    Optional<ObservedFiles> files = watching(file);
                    return files.isPresent() ? files.get().open(file) : super.open(file);
                }

                @Override
                public FileStatus[] listStatus(Path folder) throws IOException {
                    watching(folder).ifPresent(files -> files.listings.increment());
                    return super.listStatus(folder);
                }
            };
        }
    }
}
