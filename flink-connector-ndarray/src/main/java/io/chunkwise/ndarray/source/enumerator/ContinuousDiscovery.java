package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.core.io.FileChangedException;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.collection.Openers;
import io.chunkwise.ndarray.scan.EventTimes;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.source.split.ReadSoFar;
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
 * Watches a path, and hands out each new file and each appended step once its writer is done.
 *
 * <ol>
 *   <li>Each look lists the path, and inspects every store and each file whose listing has changed.
 *   <li>New data waits until it has stayed the same for the settle time. If it does not look whole,
 *       or cannot be opened, it waits for the incomplete timeout.
 *   <li>Then the data becomes slices, or an error, and {@link ReadSoFar} records how much of the
 *       entry has been handed out.
 * </ol>
 *
 * <p>Waits are measured on this machine's clock, since that of the storage may be off. Looks run
 * one after another, off the coordinator thread.
 */
@Internal
public final class ContinuousDiscovery implements Discovery {

    private static final Logger LOG = LoggerFactory.getLogger(ContinuousDiscovery.class);

    /** Enough for a file server that is set to the wrong time zone. */
    private static final Duration LARGEST_CLOCK_ERROR = Duration.ofDays(1);

    private final Location location;
    private final ScanSpec spec;
    private final @Nullable String timeColumn;
    private final Monitoring monitoring;

    /**
     * How much of each entry has been handed out, by its key. This map runs ahead of the
     * checkpointed copy in {@link SliceSupply}, which only the coordinator thread changes.
     */
    private final Map<String, ReadSoFar> readSoFar;

    private Map<String, WaitingData> waiting = Map.of();
    private long lastListed = System.nanoTime();

    /**
     * Data that has been seen, but is not handed out until its writer is done.
     *
     * @param data null if the entry could not be opened
     * @param since the {@link System#nanoTime} at which the signature last changed
     * @param highestWatermark the highest watermark when the data was first seen. The watermark is
     *     held there, because the data's own times may not be written yet.
     */
    private record WaitingData(
            @Nullable NewData data, long signature, long since, long highestWatermark) {
        long earliest() {
            return Math.min(highestWatermark + 1, data == null ? Long.MAX_VALUE : data.earliest());
        }
    }

    private record Outcome(
            String key, List<Slice> slices, ReadSoFar after, @Nullable WaitingData waiting) {}

    public ContinuousDiscovery(
            Location location,
            ScanSpec spec,
            @Nullable String timeColumn,
            Monitoring monitoring,
            Map<String, ReadSoFar> readSoFar) {
        this.location = location;
        this.spec = spec;
        this.timeColumn = timeColumn;
        this.monitoring = monitoring;
        this.readSoFar = new HashMap<>(readSoFar);
    }

    @Override
    public Findings look(int readers, long highestWatermark) throws IOException {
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
            return new Findings(List.of(), Map.of(), EventTimes.UNKNOWN);
        }
        List<Entry> changed =
                spec.prune(
                        storage,
                        entries.stream()
                                .filter(
                                        entry ->
                                                !EntryInspector.isPlainFiles(entry)
                                                        || progressOf(entry).stamp()
                                                                != EntryInspector.stamp(entry))
                                .toList());
        List<Slice> slices = new ArrayList<>();
        Map<String, ReadSoFar> news = new HashMap<>();
        Map<String, WaitingData> stillWaiting = new HashMap<>();
        for (Outcome outcome :
                Openers.map(changed, entry -> inspect(storage, entry, highestWatermark))) {
            slices.addAll(outcome.slices());
            if (!outcome.after().equals(readSoFar.getOrDefault(outcome.key(), ReadSoFar.NOTHING))) {
                news.put(outcome.key(), outcome.after());
            }
            if (outcome.waiting() != null) {
                stillWaiting.put(outcome.key(), outcome.waiting());
            }
        }
        readSoFar.putAll(news);
        waiting = stillWaiting;
        return new Findings(
                slices,
                news,
                waiting.values().stream()
                        .mapToLong(WaitingData::earliest)
                        .min()
                        .orElse(Long.MAX_VALUE));
    }

    private Outcome inspect(Storage storage, Entry entry, long highestWatermark)
            throws IOException {
        ReadSoFar before = progressOf(entry);
        WaitingData earlier = waiting.get(entry.key());
        NewData data;
        try {
            data =
                    new EntryInspector(storage, spec, timeColumn)
                            .inspect(entry, before, earlier == null ? null : earlier.data());
        } catch (FileChangedException e) {
            throw e;
        } catch (IOException | ValidationException e) {
            WaitingData broken =
                    observe(null, EntryInspector.stamp(entry), earlier, highestWatermark);
            if (hasPassed(requiredWait(false), broken.since())) {
                throw e;
            }
            if (earlier == null || earlier.data() != null) {
                LOG.warn(
                        "Waiting for {}, which cannot be read yet: {}",
                        entry.path(),
                        e.getMessage());
            }
            return new Outcome(entry.key(), List.of(), before, broken);
        }
        if (data.isNothing(before)) {
            return new Outcome(entry.key(), List.of(), data.after(), null);
        }
        WaitingData seen = observe(data, data.signature(), earlier, highestWatermark);
        if (!hasPassed(requiredWait(data.whole() || isLongFinished(entry)), seen.since())) {
            return new Outcome(entry.key(), List.of(), before, seen);
        }
        return new Outcome(
                entry.key(),
                data.slices(),
                data.after(),
                data.hasMore() ? observe(null, 0, null, highestWatermark) : null);
    }

    private static WaitingData observe(
            @Nullable NewData data,
            long signature,
            @Nullable WaitingData earlier,
            long highestWatermark) {
        long since =
                earlier != null && earlier.signature() == signature
                        ? earlier.since()
                        : System.nanoTime();
        return new WaitingData(
                data,
                signature,
                since,
                earlier == null ? highestWatermark : earlier.highestWatermark());
    }

    /**
     * Whether the entry's files are too old for a writer to be at work. Masked data never looks
     * whole, and an archive of such data should not wait for the incomplete timeout.
     */
    private boolean isLongFinished(Entry entry) {
        long limit = System.currentTimeMillis() - LARGEST_CLOCK_ERROR.toMillis();
        return entry.files().stream()
                .allMatch(
                        file ->
                                file.modified() > 0
                                        && Duration.ofMillis(limit - file.modified())
                                                        .compareTo(monitoring.incompleteTimeout())
                                                > 0);
    }

    private ReadSoFar progressOf(Entry entry) {
        return readSoFar.getOrDefault(entry.key(), ReadSoFar.NOTHING);
    }

    private Duration requiredWait(boolean whole) {
        return whole
                ? monitoring.settleTime()
                : Collections.max(List.of(monitoring.settleTime(), monitoring.incompleteTimeout()));
    }

    private static boolean hasPassed(Duration duration, long since) {
        return Duration.ofNanos(System.nanoTime() - since).compareTo(duration) >= 0;
    }
}
