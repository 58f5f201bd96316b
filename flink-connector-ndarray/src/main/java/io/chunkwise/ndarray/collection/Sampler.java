package io.chunkwise.ndarray.collection;

import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Store;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;

/** Opens a collection's datasets a few at a time, in an order that is scattered but fixed. */
@Internal
public final class Sampler {

    private static final int MEMBERS_PER_TURN = 16;

    private final Openers.Task<Entry, Optional<Store>> opener;
    private final Deque<Entry> entries;
    private final Deque<Container> containers = new ArrayDeque<>();

    /** A dataset and where it was found. */
    public record Sample(Entry entry, Dataset dataset, boolean inContainer) {}

    /**
     * A store whose datasets are sampled in turns of up to 16. Each turn takes datasets at equal
     * intervals through the whole store.
     */
    private record Container(Entry entry, Store store, int turn) {
        int turns() {
            return (store.size() + MEMBERS_PER_TURN - 1) / MEMBERS_PER_TURN;
        }
    }

    /**
     * @param opener returns empty for an entry that is to be left out
     */
    public Sampler(List<Entry> all, Openers.Task<Entry, Optional<Store>> opener) {
        List<Entry> scattered = new ArrayList<>(all);
        Collections.shuffle(scattered, new Random(0));
        this.entries = new ArrayDeque<>(scattered);
        this.opener = opener;
    }

    /** About this many further datasets, in order of path; fewer only when none are left. */
    public List<Sample> next(int count) throws IOException {
        List<Sample> samples = new ArrayList<>();
        while (samples.size() < count && !entries.isEmpty()) {
            List<Entry> batch =
                    Stream.generate(entries::remove)
                            .limit(Math.min(entries.size(), count - samples.size()))
                            .toList();
            List<Optional<Store>> stores = Openers.map(batch, opener);
            for (int i = 0; i < batch.size(); i++) {
                if (stores.get(i).isPresent()) {
                    take(new Container(batch.get(i), stores.get(i).get(), 0), samples);
                }
            }
        }
        while (samples.size() < count && !containers.isEmpty()) {
            take(containers.remove(), samples);
        }
        samples.sort(Comparator.comparing(sample -> sample.entry().path().getPath()));
        return samples;
    }

    private void take(Container container, List<Sample> samples) throws IOException {
        Store store = container.store();
        for (long member = container.turn(); member < store.size(); member += container.turns()) {
            Dataset dataset = store.open((int) member);
            if (dataset != null) {
                samples.add(new Sample(container.entry(), dataset, store.isContainer()));
            }
        }
        if (container.turn() + 1 < container.turns()) {
            containers.add(new Container(container.entry(), store, container.turn() + 1));
        }
    }
}
