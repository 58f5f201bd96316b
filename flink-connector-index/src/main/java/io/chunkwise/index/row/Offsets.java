package io.chunkwise.index.row;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.memory.ArrowBuf;

/** Where each value of a string or list column ends, after a leading zero. */
@Internal
public final class Offsets {

    private final NativeBuffer buffer = new NativeBuffer();
    private final int width;

    public Offsets(int width) {
        this.width = width;
    }

    public void add(long end) {
        start();
        buffer.putInteger(end, width);
    }

    public ArrowBuf finish() {
        start();
        return buffer.finish();
    }

    private void start() {
        if (buffer.size() == 0) {
            buffer.putInteger(0, width);
        }
    }
}
