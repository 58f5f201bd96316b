package io.chunkwise.bucket.source;

import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.scan.FilePart;
import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Bucket i of every table of a scan, or some row groups of one table.
 *
 * @param scan the {@link BucketScan#fingerprint} of the scan that it was planned for
 * @param files the files of each table
 * @param position how many rows, or keys of a co-group, have been emitted
 */
@Internal
public record BucketSplit(int id, int scan, List<List<FilePart>> files, long position)
        implements SourceSplit {

    public static final SimpleVersionedSerializer<BucketSplit> SERIALIZER =
            new StateSerializer<>("sorted-bucket split", 1) {
                @Override
                protected void write(BucketSplit split, DataOutputView out) throws IOException {
                    out.writeInt(split.id);
                    out.writeInt(split.scan);
                    out.writeLong(split.position);
                    out.writeInt(split.files.size());
                    for (List<FilePart> parts : split.files) {
                        out.writeInt(parts.size());
                        for (FilePart part : parts) {
                            part.file().write(out);
                            out.writeLong(part.start());
                            out.writeLong(part.end());
                        }
                    }
                }

                @Override
                protected BucketSplit read(int version, DataInputView in) throws IOException {
                    int id = in.readInt();
                    int scan = in.readInt();
                    long position = in.readLong();
                    List<List<FilePart>> files = new ArrayList<>();
                    for (int tables = in.readInt(); tables > 0; tables--) {
                        List<FilePart> parts = new ArrayList<>();
                        for (int left = in.readInt(); left > 0; left--) {
                            parts.add(
                                    new FilePart(
                                            BucketFile.read(in), in.readLong(), in.readLong()));
                        }
                        files.add(parts);
                    }
                    return new BucketSplit(id, scan, files, position);
                }
            };

    @Override
    public String splitId() {
        return Integer.toString(id);
    }

    BucketSplit withPosition(long newPosition) {
        return new BucketSplit(id, scan, files, newPosition);
    }

    long bytes() {
        return files.stream()
                .flatMap(List::stream)
                .mapToLong(part -> part.end() - part.start())
                .sum();
    }
}
