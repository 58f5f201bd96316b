package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.rows.KeyedRows;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Iterator;
import java.util.List;

/** The rows of one file after another. */
final class SerialRows extends KeyedRows {

    private final Iterator<PartReader> parts;
    private final long allowance;

    private @Nullable KeyedRows current;

    SerialRows(List<PartReader> parts, long allowance) {
        this.parts = parts.iterator();
        this.allowance = allowance;
    }

    @Override
    public boolean advance() throws IOException {
        while (current == null || !current.advance()) {
            if (current != null) {
                current.close();
                current = null;
            }
            if (!parts.hasNext()) {
                return false;
            }
            current = parts.next().rows(allowance);
        }
        return standOn(current, current.row());
    }
}
