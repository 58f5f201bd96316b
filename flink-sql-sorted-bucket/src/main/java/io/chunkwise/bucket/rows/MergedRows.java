package io.chunkwise.bucket.rows;

import io.chunkwise.core.merge.LoserTree;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

/** The rows of several sorted inputs, in one order. */
@Internal
public final class MergedRows extends KeyedRows {

    private final LoserTree<KeyedRows> tree;

    public MergedRows(LoserTree<KeyedRows> tree) {
        this.tree = tree;
    }

    @Override
    public boolean advance() throws IOException {
        KeyedRows next = tree.next();
        return next != null && setCurrent(next, next.row());
    }
}
