package io.chunkwise.index.lookup;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.memory.LruMap;
import io.chunkwise.index.btree.Key;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.function.LongConsumer;

/**
 * The most recently used pages that fit in a budget. A page's memory is native, and is freed as
 * soon as the page is evicted.
 */
final class PageCache implements AutoCloseable {

    /**
     * @param file names data that never changes: a segment, or a fragment with its deletions
     * @param position the page's number in a segment, or its first row's position in a fragment
     */
    record PageId(String file, int position) {}

    private record CachedPage(Page page, ByteBudget.Lease lease) {}

    private final ByteBudget budget;
    private final LruMap<PageId, CachedPage> pages = new LruMap<>();

    private final @Nullable ScratchPages scratch;

    /**
     * @param scratch keeps copies of the evicted pages; null to drop them
     */
    PageCache(ByteBudget budget, @Nullable ScratchPages scratch) {
        this.budget = budget;
        this.scratch = scratch;
    }

    /** Returns false if the page is not cached. */
    boolean find(PageId id, Key key, LongConsumer rowIds) throws IOException {
        Page page = get(id);
        if (page == null) {
            return scratch != null && scratch.find(id, key, rowIds);
        }
        page.find(key, rowIds);
        return true;
    }

    /** Drops the pages of a file that will not be asked for again. */
    void forget(String file) throws IOException {
        pages.removeIf(id -> id.file().equals(file), PageCache::free);
        if (scratch != null) {
            scratch.forget(file);
        }
    }

    /** The page, valid until the next call that makes room. */
    @Nullable Page get(PageId id) {
        CachedPage cached = pages.get(id);
        return cached == null ? null : cached.page();
    }

    /**
     * Takes over a page that was read into room from {@link #makeRoom}. It evicts nothing, and so
     * cannot fail while the caller holds further pages.
     */
    void put(PageId id, Page page) {
        CachedPage replaced = pages.put(id, new CachedPage(page, budget.reserve(page.bytes())));
        if (replaced != null) {
            free(replaced);
        }
    }

    /** Evicts pages until the bytes fit, or none is left. */
    ByteBudget.Lease makeRoom(long bytes) throws IOException {
        ByteBudget.Lease lease = budget.tryAcquire(bytes);
        while (lease == null && pages.evictOldest(this::copyAndFree)) {
            lease = budget.tryAcquire(bytes);
        }
        return lease != null ? lease : budget.reserve(bytes);
    }

    @Override
    public void close() {
        pages.removeIf(id -> true, PageCache::free);
        if (scratch != null) {
            scratch.close();
        }
    }

    private void copyAndFree(PageId id, CachedPage cached) throws IOException {
        if (scratch != null) {
            scratch.add(id, cached.page());
        }
        free(cached);
    }

    private static void free(CachedPage cached) {
        cached.page().close();
        cached.lease().close();
    }
}
