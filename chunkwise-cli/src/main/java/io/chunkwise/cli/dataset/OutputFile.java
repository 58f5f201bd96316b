package io.chunkwise.cli.dataset;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;

import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.CopyOption;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;

import static java.util.Objects.requireNonNull;

/**
 * A file that appears whole or not at all. It is written under a hidden name beside its target. The
 * hidden file is deleted unless {@link #publish} is called, even if the user ends the process.
 */
public final class OutputFile implements Closeable {

    /**
     * The most bytes in one write. The JDK copies each write through a native buffer of the same
     * size, and keeps that buffer.
     */
    private static final int WRITE_BYTES = 256 << 10;

    private final java.nio.file.Path target;
    private final java.nio.file.Path partialFile;
    private final boolean overwrite;
    private final FileChannel channel;
    private final TemporaryPath partialFileCleanup;
    private volatile @Nullable IOException failure;

    public OutputFile(Path target, boolean overwrite) throws IOException {
        if (Storage.isRemote(target)) {
            throw new IOException(
                    Storage.display(target)
                            + ": only a Zarr store can be written to other storage than a local disk");
        }
        this.target = java.nio.file.Path.of(target.getPath());
        this.overwrite = overwrite;
        if (Files.isDirectory(this.target)) {
            throw refusal("it is a folder");
        }
        if (!overwrite && Files.exists(this.target)) {
            throw existsError(target);
        }
        this.partialFile =
                this.target.resolveSibling(".chunkwise-" + UUID.randomUUID() + ".partial");
        try {
            Files.createDirectories(requireNonNull(partialFile.getParent()));
            this.channel =
                    FileChannel.open(
                            partialFile, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        } catch (IOException e) {
            throw recordFailure(e);
        }
        this.partialFileCleanup = new TemporaryPath(partialFile);
    }

    /** The error for a target that is there, and is not to be replaced. */
    public static IOException existsError(Path target) {
        return new IOException(
                Storage.display(target) + ": it exists. To replace it, add --overwrite.");
    }

    /** An error that names the file. */
    public IOException refusal(String reason) {
        return new IOException(target + ": " + reason);
    }

    /** Writes at a position. Several threads may call this at once. */
    public void write(Bytes bytes, long position) throws IOException {
        try {
            for (int done = 0; done < bytes.length(); ) {
                done +=
                        channel.write(
                                bytes.borrow(done, Math.min(WRITE_BYTES, bytes.length() - done))
                                        .buffer(),
                                position + done);
            }
        } catch (IOException e) {
            throw recordFailure(e);
        }
    }

    /**
     * A stream from the file's start. The caller must flush it. Closing it only flushes, and leaves
     * the file open.
     */
    public OutputStream stream() {
        return new BufferedOutputStream(
                new OutputStream() {
                    private long position;

                    @Override
                    public void write(int value) throws IOException {
                        write(new byte[] {(byte) value}, 0, 1);
                    }

                    @Override
                    public void write(byte[] bytes, int offset, int length) throws IOException {
                        OutputFile.this.write(Bytes.wrap(bytes).borrow(offset, length), position);
                        position += length;
                    }
                },
                WRITE_BYTES);
    }

    /** Throws the failure of any write, which a PrintWriter would swallow. */
    public void requireWritten() throws IOException {
        if (failure != null) {
            throw failure;
        }
    }

    /** Gives the file its name, once it is on the disk. */
    public void publish() throws IOException {
        requireWritten();
        try {
            channel.force(false);
            channel.close();
            Files.move(
                    partialFile,
                    target,
                    overwrite
                            ? new CopyOption[] {StandardCopyOption.ATOMIC_MOVE}
                            : new CopyOption[0]);
        } catch (IOException e) {
            throw recordFailure(e);
        }
    }

    @Override
    public void close() throws IOException {
        try (partialFileCleanup) {
            channel.close();
        }
    }

    private IOException recordFailure(IOException cause) {
        IOException named =
                new IOException(
                        target
                                + ": cannot be written: "
                                + (cause instanceof FileSystemException
                                        ? cause
                                        : cause.getMessage()),
                        cause);
        failure = named;
        return named;
    }
}
