package io.chunkwise.core.memory;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Keeps the most recently used values. Threads that want the same absent key share one load. */
@Internal
public final class LruCache<K, V> {

    private final int capacity;
    private final LruMap<K, FutureTask<V>> entries = new LruMap<>();

    public LruCache(int capacity) {
        this.capacity = capacity;
    }

    public synchronized boolean contains(K key) {
        return entries.contains(key);
    }

    public V get(K key, Callable<V> loader) throws IOException {
        FutureTask<V> entry = entry(key, loader);
        entry.run();
        try {
            return entry.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while loading " + key);
        } catch (ExecutionException e) {
            forget(key, entry);
            ExceptionUtils.rethrowIOException(e.getCause());
            throw new AssertionError(e);
        }
    }

    private synchronized FutureTask<V> entry(K key, Callable<V> loader) {
        FutureTask<V> entry = entries.get(key);
        if (entry == null) {
            entry = new FutureTask<>(loader);
            entries.put(key, entry);
        }
        if (entries.size() > capacity) {
            entries.evictOldest((oldestKey, oldest) -> {});
        }
        return entry;
    }

    private synchronized void forget(K key, FutureTask<V> failed) {
        entries.remove(key, failed);
    }
}
