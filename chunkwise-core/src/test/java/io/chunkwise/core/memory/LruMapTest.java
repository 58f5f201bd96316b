package io.chunkwise.core.memory;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class LruMapTest {

    private final LruMap<String, Integer> map = new LruMap<>();

    @BeforeEach
    void fill() {
        map.put("a", 1);
        map.put("b", 2);
        map.put("c", 3);
    }

    @Test
    void evictsInTheOrderOfTheLastGetOrPut() {
        assertThat(map.get("b")).isEqualTo(2);
        assertThat(map.put("a", 4)).isEqualTo(1);
        assertThat(map.contains("c")).isTrue();

        assertThat(evictAll()).containsExactly("c=3", "b=2", "a=4");
        assertThat(map.size()).isZero();
    }

    @Test
    void keepsAnEntryWhoseHookFails() {
        assertThatThrownBy(
                        () ->
                                map.evictOldest(
                                        (key, value) -> {
                                            throw new IOException("disk full");
                                        }))
                .hasMessage("disk full");

        assertThat(evictAll()).containsExactly("a=1", "b=2", "c=3");
    }

    @Test
    void removesOnlyWhatMatches() {
        List<Integer> removed = new ArrayList<>();
        map.removeIf("b"::equals, removed::add);
        map.remove("a", 9);
        map.remove("c", 3);

        assertThat(removed).containsExactly(2);
        assertThat(evictAll()).containsExactly("a=1");
    }

    private List<String> evictAll() {
        List<String> evicted = new ArrayList<>();
        while (map.evictOldest((key, value) -> evicted.add(key + "=" + value))) {
            assertThat(evicted).doesNotHaveDuplicates();
        }
        return evicted;
    }
}
