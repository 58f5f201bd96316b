package io.chunkwise.ndarray.source.split;

import io.chunkwise.core.io.FileVersion;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.CellSample;
import io.chunkwise.ndarray.collection.DataFile;
import io.chunkwise.ndarray.collection.Pin;
import io.chunkwise.ndarray.collection.SinkCommit;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;

import org.apache.flink.core.fs.Path;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes and reads a {@link Pin}, which is the state of some files when a scan found them, and the
 * {@link CellSample}s in it. The bytes are part of a checkpoint.
 */
final class PinFormat {

    // Whether a file is no Zarr store, a store that our sink has not written, or one with a commit.
    private static final int NO_STORE = 0;
    private static final int NO_COMMIT = 1;
    private static final int COMMIT = 2;

    // The kinds of Pin.AppendTest, which tells an append from an overwrite.
    private static final int NO_TEST = 0;
    private static final int CHUNK_VERSION_TEST = 1;
    private static final int CELL_CHECKSUM_TEST = 2;

    private PinFormat() {}

    static void write(Pin pin, List<DataFile> files, DataOutputView out) throws IOException {
        out.writeLong(pin.time());
        out.writeInt(pin.versions().size());
        for (Map.Entry<Path, FileVersion> file : pin.versions().entrySet()) {
            write(file.getKey(), files, out);
            write(file.getValue(), out);
        }
        for (DataFile file : files) {
            SinkCommit commit = pin.commits().get(file.path());
            out.writeByte(commit == null ? NO_STORE : commit.number() == 0 ? NO_COMMIT : COMMIT);
            if (commit != null && commit.number() > 0) {
                out.writeLong(commit.number());
                out.writeBoolean(commit.pending());
            }
        }
        write(pin.appendTest(), files, out);
    }

    static Pin readPin(List<DataFile> files, DataInputView in) throws IOException {
        long time = in.readLong();
        Map<Path, FileVersion> versions = new HashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            versions.put(readPath(files, in), readVersion(in));
        }
        Map<Path, SinkCommit> commits = new HashMap<>();
        for (DataFile file : files) {
            int kind = in.readByte();
            if (kind != NO_STORE) {
                commits.put(
                        file.path(),
                        kind == COMMIT
                                ? new SinkCommit(in.readLong(), in.readBoolean())
                                : new SinkCommit(0, /* pending= */ false));
            }
        }
        return new Pin(time, Map.copyOf(versions), Map.copyOf(commits), readTest(files, in));
    }

    private static void write(
            Pin.@Nullable AppendTest test, List<DataFile> files, DataOutputView out)
            throws IOException {
        if (test instanceof Pin.ChunkVersionTest byVersion) {
            out.writeByte(CHUNK_VERSION_TEST);
            write(byVersion.chunk(), files, out);
            write(byVersion.version(), out);
            out.writeInt(byVersion.lengths().size());
            for (Map.Entry<String, Long> dimension : byVersion.lengths().entrySet()) {
                out.writeUTF(dimension.getKey());
                out.writeLong(dimension.getValue());
            }
            out.writeInt(byVersion.encodings());
        } else if (test instanceof Pin.CellChecksumTest byChecksum) {
            out.writeByte(CELL_CHECKSUM_TEST);
            writeSamples(byChecksum.samples(), out);
            out.writeLong(byChecksum.layout());
            writeLongs(byChecksum.extent(), out);
        } else {
            out.writeByte(NO_TEST);
        }
    }

    private static Pin.@Nullable AppendTest readTest(List<DataFile> files, DataInputView in)
            throws IOException {
        int kind = in.readByte();
        return switch (kind) {
            case NO_TEST -> null;
            case CHUNK_VERSION_TEST ->
                    new Pin.ChunkVersionTest(
                            readPath(files, in), readVersion(in), readLengths(in), in.readInt());
            case CELL_CHECKSUM_TEST ->
                    new Pin.CellChecksumTest(readSamples(in), in.readLong(), readLongs(in));
            default -> throw new IOException("The ndarray slice is corrupt: it has a test " + kind);
        };
    }

    /**
     * Every split repeats its pin, so a path is kept short: it is written relative to one of {@code
     * files}.
     */
    private static void write(Path path, List<DataFile> files, DataOutputView out)
            throws IOException {
        String whole = path.getPath() + "/";
        for (int i = 0; i < files.size(); i++) {
            String root = files.get(i).path().getPath() + "/";
            if (whole.startsWith(root)) {
                out.writeShort(i);
                out.writeUTF(whole.substring(root.length()).replaceFirst("/$", ""));
                return;
            }
        }
        throw new IllegalStateException(path + " is pinned, but lies outside its entry.");
    }

    private static Path readPath(List<DataFile> files, DataInputView in) throws IOException {
        Path root = files.get(in.readUnsignedShort()).path();
        String below = in.readUTF();
        return below.isEmpty() ? root : Storage.child(root, below);
    }

    private static Map<String, Long> readLengths(DataInputView in) throws IOException {
        Map<String, Long> lengths = new HashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            lengths.put(in.readUTF(), in.readLong());
        }
        return lengths;
    }

    private static void write(FileVersion version, DataOutputView out) throws IOException {
        out.writeLong(version.length());
        out.writeLong(version.modified());
        out.writeUTF(version.etag());
    }

    private static FileVersion readVersion(DataInputView in) throws IOException {
        // An inode is not stored, since it may differ on the machine that reads the file.
        return new FileVersion(in.readLong(), in.readLong(), in.readUTF(), "");
    }

    static void writeSamples(List<CellSample> samples, DataOutputView out) throws IOException {
        out.writeInt(samples.size());
        for (CellSample sample : samples) {
            out.writeUTF(sample.variable());
            out.writeInt(sample.cells().rank());
            for (IndexRanges indexes : sample.cells().axes()) {
                out.writeLong(indexes.first());
                out.writeLong(indexes.end());
            }
            out.writeLong(sample.checksum());
            out.writeLong(sample.fileStamp());
        }
    }

    static List<CellSample> readSamples(DataInputView in) throws IOException {
        List<CellSample> samples = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            String variable = in.readUTF();
            List<IndexRanges> axes = new ArrayList<>();
            for (int rank = in.readInt(); rank > 0; rank--) {
                axes.add(IndexRanges.of(in.readLong(), in.readLong()));
            }
            samples.add(new CellSample(variable, new Box(axes), in.readLong(), in.readLong()));
        }
        return samples;
    }

    static void writeLongs(List<Long> values, DataOutputView out) throws IOException {
        out.writeInt(values.size());
        for (long value : values) {
            out.writeLong(value);
        }
    }

    static List<Long> readLongs(DataInputView in) throws IOException {
        List<Long> values = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            values.add(in.readLong());
        }
        return values;
    }
}
