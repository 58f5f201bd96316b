package io.chunkwise.expression.step;

import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.data.binary.BinaryStringData;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static java.util.Objects.requireNonNull;

/** Numbers the distinct combinations of some keys, in the order in which they first appear. */
final class GroupTable implements GroupKeys {
    private static final int FEWEST_SLOTS = 1 << 12;
    private static final int BYTES_PER_OBJECT = 128;

    /**
     * The number of words for each group: one with a bit for each key that is NULL, and then a code
     * for each key.
     */
    private final int width;

    private final long[] wantedWords;
    private final Map<Object, Integer> codes = new HashMap<>();
    private final List<Object> objects = new ArrayList<>();
    private @Nullable RecentGroups recentGroups;
    private long[] words = {};

    /** An open hash table of group numbers, each plus one. */
    private int[] slots = new int[FEWEST_SLOTS];

    private int shift = Long.numberOfLeadingZeros(FEWEST_SLOTS - 1);
    private int size;

    GroupTable(int keys) {
        this.width = keys + 1;
        this.wantedWords = new long[width];
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public long bytes() {
        return (long) size * (width * Long.BYTES + 3 * Integer.BYTES)
                + (long) objects.size() * BYTES_PER_OBJECT;
    }

    /** Gives each cell the number of its group. */
    void number(Vector[] keys, Vector into) {
        if (keys.length == 1 && !keys[0].flagged && keys[0].kind != Vector.Kind.OBJECTS) {
            numberBySingleKey(keys[0], into.longs, into.size);
            return;
        }
        for (int cell = 0; cell < into.size; cell++) {
            if (cell > 0 && repeatsObjects(keys, cell)) {
                into.longs[cell] = into.longs[cell - 1];
                continue;
            }
            wantedWords[0] = 0;
            for (int key = 0; key < keys.length; key++) {
                wantedWords[0] |= keys[key].flagsAt(cell) == 0 ? 0 : 1L << key;
                wantedWords[key + 1] = code(keys[key], cell);
            }
            into.longs[cell] = findOrAdd();
        }
    }

    /**
     * The fast path for one primitive key, as in a histogram. Most cells find their key in {@link
     * RecentGroups}.
     */
    private void numberBySingleKey(Vector key, long[] groups, int count) {
        RecentGroups recent = recentGroups == null ? new RecentGroups(key.kind) : recentGroups;
        recentGroups = recent;
        int cell = 0;
        while ((cell = recent.number(key, cell, count, groups)) < count) {
            wantedWords[0] = 0;
            wantedWords[1] = code(key, cell);
            int group = findOrAdd();
            recent.put(wantedWords[1], group);
            groups[cell++] = group;
        }
    }

    @SuppressWarnings("ReferenceEquality") // A short cut, which saves hashing a string again.
    private static boolean repeatsObjects(Vector[] keys, int cell) {
        for (Vector key : keys) {
            if (key.kind != Vector.Kind.OBJECTS
                    || key.objects[cell] != key.objects[cell - 1]
                    || key.flagsAt(cell) != key.flagsAt(cell - 1)) {
                return false;
            }
        }
        return true;
    }

    /**
     * A number that only identical values share. NULL is the exception: its code is 0, like that of
     * one other value.
     */
    private long code(Vector key, int cell) {
        if (key.flagsAt(cell) != 0) {
            return 0;
        }
        return switch (key.kind) {
            case LONGS -> key.longs[cell];
            case DOUBLES -> Double.doubleToRawLongBits(key.doubles[cell]);
            case OBJECTS -> code(requireNonNull(key.objects[cell]));
        };
    }

    private int code(Object value) {
        Integer code = codes.get(value);
        if (code == null) {
            // A string may be a view that would keep the bytes of a whole batch alive.
            Object kept = value instanceof BinaryStringData text ? text.copy() : value;
            code = objects.size();
            objects.add(kept);
            codes.put(kept, code);
        }
        return code;
    }

    @Override
    public void read(int key, int firstGroup, Vector into) {
        for (int cell = 0; cell < into.size; cell++) {
            read(key, firstGroup + cell, into, cell);
        }
    }

    /** Writes one key of one group. */
    void read(int key, int group, Vector into, int cell) {
        long code = words[group * width + key + 1];
        if ((words[group * width] >>> key & 1) != 0) {
            into.set(cell, null);
            return;
        }
        switch (into.kind) {
            case LONGS -> into.longs[cell] = code;
            case DOUBLES -> into.doubles[cell] = Double.longBitsToDouble(code);
            case OBJECTS -> into.objects[cell] = objects.get((int) code);
        }
    }

    private int findOrAdd() {
        int slot = firstSlot(wantedWords, 0);
        for (; slots[slot] != 0; slot = (slot + 1) & (slots.length - 1)) {
            int at = (slots[slot] - 1) * width;
            if (Arrays.equals(words, at, at + width, wantedWords, 0, width)) {
                return slots[slot] - 1;
            }
        }
        if (words.length == size * width) {
            words = Arrays.copyOf(words, Math.max(16, size * 3 / 2) * width);
        }
        System.arraycopy(wantedWords, 0, words, size * width, width);
        slots[slot] = ++size;
        if (2 * size > slots.length) {
            grow();
        }
        return size - 1;
    }

    private void grow() {
        slots = new int[2 * slots.length];
        shift--;
        for (int group = 0; group < size; group++) {
            int slot = firstSlot(words, group * width);
            while (slots[slot] != 0) {
                slot = (slot + 1) & (slots.length - 1);
            }
            slots[slot] = group + 1;
        }
    }

    private int firstSlot(long[] from, int at) {
        long hash = 0;
        for (int i = 0; i < width; i++) {
            hash = SmallTable.mix(hash, from[at + i]);
        }
        return (int) (hash >>> shift);
    }
}
