package io.chunkwise.bucket.layout;

import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Staged files that are to appear together.
 *
 * @param id the same whenever this commit is repeated
 * @param replaces for each partition whose files are to go, its {@link #fingerprint} at planning
 */
@Internal
public record Commit(String id, List<DataFile> files, Map<String, String> replaces) {

    public static final SimpleVersionedSerializer<Commit> SERIALIZER =
            new StateSerializer<>("sorted-bucket commit", 1) {
                @Override
                protected void write(Commit commit, DataOutputView out) throws IOException {
                    out.writeUTF(commit.id);
                    out.writeInt(commit.files.size());
                    for (DataFile file : commit.files) {
                        file.write(out);
                    }
                    out.writeInt(commit.replaces.size());
                    for (Map.Entry<String, String> partition : commit.replaces.entrySet()) {
                        out.writeUTF(partition.getKey());
                        out.writeUTF(partition.getValue());
                    }
                }

                @Override
                protected Commit read(int version, DataInputView in) throws IOException {
                    String id = in.readUTF();
                    List<DataFile> files = new ArrayList<>();
                    for (int left = in.readInt(); left > 0; left--) {
                        files.add(DataFile.read(in));
                    }
                    Map<String, String> replaces = new TreeMap<>();
                    for (int left = in.readInt(); left > 0; left--) {
                        replaces.put(in.readUTF(), in.readUTF());
                    }
                    return new Commit(id, files, replaces);
                }
            };

    /** Changes whenever a partition gains or loses a file. */
    public static String fingerprint(List<DataFile> files) {
        String listing =
                files.stream()
                        .map(file -> file.name() + "\0" + file.length())
                        .sorted()
                        .collect(Collectors.joining("\0"));
        return UUID.nameUUIDFromBytes(listing.getBytes(UTF_8)).toString();
    }
}
