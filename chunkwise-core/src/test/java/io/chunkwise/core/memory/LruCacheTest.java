package io.chunkwise.core.memory;

import org.junit.jupiter.api.Test;

import java.io.IOException;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class LruCacheTest {

    private final LruCache<String, Integer> cache = new LruCache<>(2);

    @Test
    void evictsTheLeastRecentlyUsedValueBeyondItsCapacity() throws IOException {
        cache.get("a", () -> 1);
        cache.get("b", () -> 2);
        assertThat(cache.get("a", () -> 9)).isEqualTo(1);
        cache.get("c", () -> 3);

        assertThat(cache.contains("a")).isTrue();
        assertThat(cache.contains("b")).isFalse();
        assertThat(cache.contains("c")).isTrue();
    }

    @Test
    void loadsAgainAfterAFailure() throws IOException {
        assertThatThrownBy(
                        () ->
                                cache.get(
                                        "a",
                                        () -> {
                                            throw new IOException("unreadable");
                                        }))
                .hasMessage("unreadable");

        assertThat(cache.get("a", () -> 1)).isEqualTo(1);
    }
}
