package io.chunkwise.core.memory;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.function.BiConsumerWithException;

import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A map that keeps its entries in the order of their last use, which is a {@link #get} or a {@link
 * #put}. The owner decides when to evict, by a count or by bytes. It is not thread-safe.
 */
@Internal
public final class LruMap<K, V> {

    private final Map<K, V> entries = new LinkedHashMap<>(16, 0.75f, true);

    public int size() {
        return entries.size();
    }

    public boolean contains(K key) {
        return entries.containsKey(key);
    }

    public @Nullable V get(K key) {
        return entries.get(key);
    }

    /** Returns the value that was replaced, if there was one. */
    public @Nullable V put(K key, V value) {
        return entries.put(key, value);
    }

    /** Removes the key only if it has this value. */
    public void remove(K key, V value) {
        entries.remove(key, value);
    }

    /** Removes the entries whose keys match, and passes each removed value to the hook. */
    public void removeIf(Predicate<K> matches, Consumer<V> onRemoval) {
        for (var iterator = entries.entrySet().iterator(); iterator.hasNext(); ) {
            Map.Entry<K, V> entry = iterator.next();
            if (matches.test(entry.getKey())) {
                onRemoval.accept(entry.getValue());
                iterator.remove();
            }
        }
    }

    /**
     * Passes the least recently used entry to the hook, and then removes it. If the hook fails, the
     * entry stays, so that the owner can still release its value.
     *
     * @return false if the map was empty
     */
    public <E extends Exception> boolean evictOldest(BiConsumerWithException<K, V, E> onEviction)
            throws E {
        if (entries.isEmpty()) {
            return false;
        }
        Map.Entry<K, V> oldest = entries.entrySet().iterator().next();
        onEviction.accept(oldest.getKey(), oldest.getValue());
        entries.remove(oldest.getKey());
        return true;
    }
}
