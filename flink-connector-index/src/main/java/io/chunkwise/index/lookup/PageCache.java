package io.chunkwise.index.lookup;

import io.chunkwise.core.memory.ByteBudget;

import org.jspecify.annotations.Nullable;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** The most recently used pages that fit in a budget. Their memory is native, and freed at once. */
final class PageCache implements AutoCloseable {

    /**
     * @param file what never changes its content: a segment, or a fragment with its deletions
     */
    record PageId(String file, int position) {}

    private record Held(Page page, ByteBudget.Lease lease) {}

    private final ByteBudget budget;
    private final Map<PageId, Held> pages = new LinkedHashMap<>(16, 0.75f, true);

    PageCache(ByteBudget budget) {
        this.budget = budget;
    }

    /** The page, valid until the next call that makes room. */
    @Nullable Page get(PageId id) {
        Held held = pages.get(id);
        return held == null ? null : held.page();
    }

    /** Takes over the page. */
    void put(PageId id, Page page) {
        Held replaced = pages.put(id, new Held(page, makeRoom(page.bytes())));
        if (replaced != null) {
            free(replaced);
        }
    }

    /** Evicts pages until the bytes fit, or none is left. */
    ByteBudget.Lease makeRoom(long bytes) {
        for (Iterator<Held> oldest = pages.values().iterator(); oldest.hasNext(); ) {
            ByteBudget.Lease lease = budget.tryAcquire(bytes);
            if (lease != null) {
                return lease;
            }
            free(oldest.next());
            oldest.remove();
        }
        return budget.reserve(bytes);
    }

    @Override
    public void close() {
        pages.values().forEach(PageCache::free);
        pages.clear();
    }

    private static void free(Held held) {
        held.page().close();
        held.lease().close();
    }
}
