package io.chunkwise.core.source;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.Locale;

/** A checkpoint serializer that refuses unknown versions and leftover bytes. */
@Internal
public abstract class StateSerializer<T> implements SimpleVersionedSerializer<T> {

    private final String subject;
    private final int currentVersion;

    /**
     * @param subject what errors call the state
     * @param currentVersion {@link #read} must handle every version from 1 to this
     */
    protected StateSerializer(String subject, int currentVersion) {
        this.subject = subject;
        this.currentVersion = currentVersion;
    }

    protected abstract void write(T state, DataOutputView out) throws IOException;

    protected abstract T read(int version, DataInputView in) throws IOException;

    @Override
    public final int getVersion() {
        return currentVersion;
    }

    @Override
    public final byte[] serialize(T state) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(256);
        write(state, out);
        return out.getCopyOfBuffer();
    }

    @Override
    public final T deserialize(int version, byte[] bytes) throws IOException {
        if (version < 1 || version > currentVersion) {
            throw new IOException(
                    String.format(
                            Locale.ROOT,
                            "The %s has version %d, but this release of Chunkwise reads versions up to %d.",
                            subject,
                            version,
                            currentVersion));
        }
        DataInputDeserializer in = new DataInputDeserializer(bytes);
        T state = read(version, in);
        if (in.available() > 0) {
            throw new IOException("The " + subject + " is corrupt: it has leftover bytes.");
        }
        return state;
    }
}
