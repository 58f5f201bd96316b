package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.collection.Openers;
import io.chunkwise.ndarray.scan.EventTimes;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.source.split.Admitted;
import io.chunkwise.ndarray.source.split.Slice;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Watches a path, and admits each new file and each appended step once its writer is done. Time is
 * taken from this machine's clock alone, since that of the storage may be off.
 */
@Internal
public final class ContinuousDiscovery implements Discovery {

    private static final Logger LOG = LoggerFactory.getLogger(ContinuousDiscovery.class);

    private final Location location;
    private final ScanSpec spec;
    private final @Nullable String timeColumn;
    private final Monitoring monitoring;

    /** Runs ahead of the checkpointed copy, which only the coordinator thread changes. */
    private final Map<String, Admitted> admitted;

    private Map<String, Waiting> waiting = Map.of();
    private long lastListed = System.nanoTime();

    /**
     * Data that has been seen but not admitted.
     *
     * @param growth null if the entry could not be opened
     * @param since when it last changed
     * @param reached the watermark when it was first seen. Its times may not be written yet.
     */
    private record Waiting(@Nullable Growth growth, long signature, long since, long reached) {
        long earliest() {
            return Math.min(reached + 1, growth == null ? Long.MAX_VALUE : growth.earliest());
        }
    }

    private record Outcome(
            String key, List<Slice> slices, Admitted after, @Nullable Waiting waiting) {}

    public ContinuousDiscovery(
            Location location,
            ScanSpec spec,
            @Nullable String timeColumn,
            Monitoring monitoring,
            Map<String, Admitted> admitted) {
        this.location = location;
        this.spec = spec;
        this.timeColumn = timeColumn;
        this.monitoring = monitoring;
        this.admitted = new HashMap<>(admitted);
    }

    @Override
    public Found look(int readers, long reached) throws IOException {
        Storage storage = new Storage();
        List<Entry> entries;
        try {
            entries = location.list(storage);
            lastListed = System.nanoTime();
        } catch (IOException e) {
            // The path may not exist yet, or a writer may have renamed a folder meanwhile.
            if (hasPassed(monitoring.incompleteTimeout(), lastListed)) {
                throw e;
            }
            LOG.warn(
                    "{} cannot be listed, and will be tried again: {}",
                    location.path(),
                    e.getMessage());
            return new Found(List.of(), Map.of(), EventTimes.UNKNOWN);
        }
        List<Entry> changed =
                spec.prune(
                        storage,
                        entries.stream()
                                .filter(
                                        entry ->
                                                !Growth.isPlainFiles(entry)
                                                        || before(entry).stamp()
                                                                != Growth.stamp(entry))
                                .toList());
        List<Slice> slices = new ArrayList<>();
        Map<String, Admitted> news = new HashMap<>();
        Map<String, Waiting> stillWaiting = new HashMap<>();
        for (Outcome outcome : Openers.map(changed, entry -> inspect(storage, entry, reached))) {
            slices.addAll(outcome.slices());
            if (!outcome.after().equals(admitted.getOrDefault(outcome.key(), Admitted.NOTHING))) {
                news.put(outcome.key(), outcome.after());
            }
            if (outcome.waiting() != null) {
                stillWaiting.put(outcome.key(), outcome.waiting());
            }
        }
        admitted.putAll(news);
        waiting = stillWaiting;
        return new Found(
                slices,
                news,
                waiting.values().stream()
                        .mapToLong(Waiting::earliest)
                        .min()
                        .orElse(Long.MAX_VALUE));
    }

    private Outcome inspect(Storage storage, Entry entry, long reached) throws IOException {
        Admitted before = before(entry);
        Waiting earlier = waiting.get(entry.key());
        Growth growth;
        try {
            growth = growth(storage, entry, earlier == null ? null : earlier.growth());
        } catch (IOException | ValidationException e) {
            Waiting broken = observe(null, Growth.stamp(entry), earlier, reached);
            if (hasPassed(patience(false), broken.since())) {
                throw e;
            }
            if (earlier == null || earlier.growth() != null) {
                LOG.warn(
                        "Waiting for {}, which cannot be read yet: {}",
                        entry.path(),
                        e.getMessage());
            }
            return new Outcome(entry.key(), List.of(), before, broken);
        }
        if (growth.isNothing(before)) {
            return new Outcome(
                    entry.key(),
                    List.of(),
                    new Admitted(growth.after().stamp(), before.extent(), before.openChunks()),
                    null);
        }
        Waiting seen = observe(growth, growth.signature(), earlier, reached);
        if (!hasPassed(patience(growth.whole()), seen.since())) {
            return new Outcome(entry.key(), List.of(), before, seen);
        }
        return new Outcome(
                entry.key(),
                growth.slices(),
                growth.after(),
                growth.more() ? observe(null, 0, null, reached) : null);
    }

    private Growth growth(Storage storage, Entry entry, @Nullable Growth earlier)
            throws IOException {
        boolean plain = Growth.isPlainFiles(entry);
        if (plain && earlier != null && earlier.after().stamp() == Growth.stamp(entry)) {
            return earlier;
        }
        return Growth.of(
                storage,
                spec,
                timeColumn,
                entry,
                before(entry),
                plain || earlier == null ? null : earlier.after().extent());
    }

    private static Waiting observe(
            @Nullable Growth growth, long signature, @Nullable Waiting earlier, long reached) {
        long since =
                earlier != null && earlier.signature() == signature
                        ? earlier.since()
                        : System.nanoTime();
        return new Waiting(growth, signature, since, earlier == null ? reached : earlier.reached());
    }

    private Admitted before(Entry entry) {
        return admitted.getOrDefault(entry.key(), Admitted.NOTHING);
    }

    private Duration patience(boolean whole) {
        return whole
                ? monitoring.settleTime()
                : Collections.max(List.of(monitoring.settleTime(), monitoring.incompleteTimeout()));
    }

    private static boolean hasPassed(Duration duration, long since) {
        return Duration.ofNanos(System.nanoTime() - since).compareTo(duration) >= 0;
    }
}
