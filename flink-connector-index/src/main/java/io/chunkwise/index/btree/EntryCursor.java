package io.chunkwise.index.btree;

import io.chunkwise.core.merge.Cursor;

import java.util.Comparator;

/** A cursor over entries, each of which is a key and a row address. */
abstract class EntryCursor implements Cursor {

    static final Comparator<EntryCursor> ORDER = (one, other) -> Key.compare(one.key, other.key);

    final Key key = new Key();
    long address;

    @Override
    public final long prefix() {
        return key.prefix();
    }
}
