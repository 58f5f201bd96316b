package io.chunkwise.cli.dataset;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.ndarray.collection.Openers;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.rechunk.Rechunker;
import io.chunkwise.ndarray.rechunk.TileGroups;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Threads that cut variables into tiles, within a budget. */
public final class TileWorkers {

    private final int count;
    private final long budgetBytes;
    private final java.nio.file.Path scratch;
    private final LongAdder bytesToWrite = new LongAdder();
    private final LongAdder bytesWritten = new LongAdder();

    /**
     * A variable and where its tiles go.
     *
     * @param consumer called by several threads at once
     */
    public record Task(
            OutputVariable variable, List<Integer> tileShape, Rechunker.TileConsumer consumer) {}

    private record Group(Rechunker rechunker, long number, Rechunker.TileConsumer consumer) {}

    /**
     * @param budgetBytes the memory for the tiles of all threads together
     * @param scratch a folder for tiles that do not fit in the budget
     */
    public TileWorkers(int count, long budgetBytes, java.nio.file.Path scratch) {
        this.count = count;
        this.budgetBytes = budgetBytes;
        this.scratch = scratch;
    }

    /** Such as "45% of 1,200 MiB written". Any thread may ask. */
    public String progress() {
        long total = bytesToWrite.sum();
        return total == 0
                ? "reading metadata"
                : String.format(
                        Locale.ROOT,
                        "%d%% of %,d MiB written",
                        (int) (100.0 * (double) bytesWritten.sum() / (double) total),
                        total >> 20);
    }

    /** Returns when all tiles are written, or when every thread has stopped after a failure. */
    @SuppressWarnings("FutureReturnValueIgnored") // The completion service has the results.
    public void write(List<Task> tasks) throws IOException {
        long workerBytes = Rechunker.workerBytes(budgetBytes, count, count);
        tasks.forEach(task -> bytesToWrite.add(task.variable().bytes()));
        try (SpillFolder spills = new SpillFolder(scratch);
                Openers threads = new Openers(count)) {
            Queue<Iterator<Group>> groups =
                    tasks.stream()
                            .map(task -> groups(task, workerBytes, spills))
                            .collect(Collectors.toCollection(ArrayDeque::new));
            CompletionService<Boolean> ended =
                    new ExecutorCompletionService<>(
                            work -> threads.submit(Executors.callable(work)));
            IntStream.range(0, count)
                    .forEach(
                            worker ->
                                    ended.submit(() -> work(groups, new ByteBudget(workerBytes))));
            for (int worker = 0; worker < count; worker++) {
                Openers.await(ended.take());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while writing");
        }
    }

    private static boolean work(Queue<Iterator<Group>> groups, ByteBudget budget)
            throws IOException, InterruptedException {
        for (Group group = next(groups); group != null; group = next(groups)) {
            group.rechunker().write(group.number(), budget, group.consumer());
        }
        return true;
    }

    private static @Nullable Group next(Queue<Iterator<Group>> groups) {
        synchronized (groups) {
            while (!groups.isEmpty() && !groups.element().hasNext()) {
                groups.remove();
            }
            return groups.isEmpty() ? null : groups.element().next();
        }
    }

    private Iterator<Group> groups(Task task, long workerBytes, SpillFolder spills) {
        OutputVariable variable = task.variable();
        long cellBytes = variable.type().heapBytes();
        TileGroups groups =
                TileGroups.plan(
                        variable.cells(),
                        LongStream.of(variable.shape()).boxed().toList(),
                        task.tileShape(),
                        cellBytes,
                        workerBytes,
                        count);
        Rechunker rechunker =
                new Rechunker(variable.cells(), List.of(variable.cellKind()), groups, spills);
        Box whole = Box.whole(variable.dimensions());
        int[] tileShape = task.tileShape().stream().mapToInt(Integer::intValue).toArray();
        Rechunker.TileConsumer counting =
                (position, cells, blank) -> {
                    task.consumer().accept(position, cells, blank);
                    bytesWritten.add(whole.within(position, tileShape).size() * cellBytes);
                };
        return LongStream.range(0, groups.count())
                .mapToObj(number -> new Group(rechunker, number, counting))
                .iterator();
    }
}
