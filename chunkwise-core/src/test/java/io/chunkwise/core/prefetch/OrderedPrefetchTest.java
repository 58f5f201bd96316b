package io.chunkwise.core.prefetch;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.testing.Eventually;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

@Timeout(60)
class OrderedPrefetchTest {

    private static final long PIECE_BYTES = 10_000;

    private final ByteBudget budget = new ByteBudget(100_000);
    private final AtomicInteger open = new AtomicInteger();

    private final class Numbered implements Piece.Content {
        final int number;

        Numbered(int number) {
            this.number = number;
            open.incrementAndGet();
        }

        @Override
        public long heldBytes() {
            return PIECE_BYTES;
        }

        @Override
        public void close() {
            open.decrementAndGet();
        }
    }

    private interface Work {
        void run(int number) throws IOException, InterruptedException;
    }

    private Piece.Sequence<Numbered> pieces(int count, long peakBytes, Work work) {
        return pieces(count, number -> 0, number -> {}, peakBytes, work);
    }

    private static void perform(Work work, int number) throws IOException {
        try {
            work.run(number);
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
    }

    private Piece.Sequence<Numbered> pieces(
            int count, IntToLongFunction fetchBytes, Work fetch, long peakBytes, Work work) {
        Iterator<Integer> numbers = IntStream.range(0, count).iterator();
        return () -> {
            if (!numbers.hasNext()) {
                return null;
            }
            int number = numbers.next();
            return new Piece<>() {
                @Override
                public long peakBytes() {
                    return peakBytes;
                }

                @Override
                public long fetchBytes() {
                    return fetchBytes.applyAsLong(number);
                }

                @Override
                public void fetch() throws IOException {
                    perform(fetch, number);
                }

                @Override
                public Numbered load() throws IOException {
                    perform(work, number);
                    return new Numbered(number);
                }
            };
        };
    }

    private static List<Integer> drain(OrderedPrefetch<Numbered> prefetch) throws Exception {
        List<Integer> numbers = new ArrayList<>();
        for (Numbered next = prefetch.take(); next != null; next = prefetch.take()) {
            numbers.add(next.number);
        }
        return numbers;
    }

    @AfterEach
    void nothingIsLeft() {
        assertThat(budget.inFlight()).isZero();
        assertThat(open).hasValue(0);
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("chunkwise-"));
    }

    @Test
    void deliversInOrderWhatFinishesOutOfOrder() throws Exception {
        CountDownLatch laterOnes = new CountDownLatch(3);
        try (OrderedPrefetch<Numbered> prefetch = new OrderedPrefetch<>("test", 4, budget)) {
            prefetch.add(
                    pieces(
                            500,
                            PIECE_BYTES,
                            number -> {
                                if (number == 0) {
                                    laterOnes.await();
                                }
                                laterOnes.countDown();
                            }));
            assertThat(drain(prefetch)).isEqualTo(IntStream.range(0, 500).boxed().toList());
        }
        assertThat(budget.peak()).isLessThanOrEqualTo(budget.size());
    }

    @Test
    void moreFetchesWaitAtOnceThanLoadsWouldFit() throws Exception {
        CountDownLatch fetching = new CountDownLatch(12);
        try (OrderedPrefetch<Numbered> prefetch = new OrderedPrefetch<>("test", 16, budget)) {
            prefetch.add(
                    pieces(
                            200,
                            number -> 4_000,
                            number -> {
                                fetching.countDown();
                                fetching.await();
                            },
                            40_000,
                            number -> {}));
            fetching.await();
            assertThat(drain(prefetch)).isEqualTo(IntStream.range(0, 200).boxed().toList());
        }
        assertThat(budget.bypasses()).isZero();
    }

    @Test
    void laterPiecesLeaveRoomForOneThatIsSlowToFetch() throws Exception {
        CountDownLatch othersRan = new CountDownLatch(1);
        try (OrderedPrefetch<Numbered> prefetch = new OrderedPrefetch<>("test", 16, budget)) {
            prefetch.add(
                    pieces(1, number -> 4_000, number -> othersRan.await(), 60_000, number -> {}));
            prefetch.add(
                    pieces(
                            50,
                            number -> number % 2 * 4_000L,
                            number -> {},
                            PIECE_BYTES,
                            number -> {}));
            Eventually.holds("the rest of the budget is used", () -> budget.inFlight() > 28_000);
            othersRan.countDown();
            assertThat(drain(prefetch)).hasSize(51);
        }
        assertThat(budget.bypasses()).isZero();
    }

    @Test
    void aFailedFetchArrivesInItsPlace() throws Exception {
        CountDownLatch failed = new CountDownLatch(1);
        try (OrderedPrefetch<Numbered> prefetch = new OrderedPrefetch<>("test", 4, budget)) {
            prefetch.add(
                    pieces(
                            20,
                            number -> 1_000,
                            number -> {
                                if (number == 1) {
                                    failed.countDown();
                                    throw new IOException("piece 1");
                                }
                            },
                            PIECE_BYTES,
                            number -> {}));
            failed.await();
            assertThat(prefetch.take().number).isZero();
            assertThatThrownBy(prefetch::take).hasMessage("piece 1");
        }
    }

    @Test
    void piecesLargerThanTheBudgetPassOneAtATime() throws Exception {
        try (OrderedPrefetch<Numbered> prefetch = new OrderedPrefetch<>("test", 4, budget)) {
            prefetch.add(pieces(20, 300_000, number -> {}));
            assertThat(drain(prefetch)).hasSize(20);
        }
        assertThat(budget.peak()).isBetween(300_000L, 301_000L);
        assertThat(budget.bypasses()).isEqualTo(20);
    }

    @Test
    void aFailureArrivesInItsPlace() throws Exception {
        try (OrderedPrefetch<Numbered> prefetch = new OrderedPrefetch<>("test", 4, budget)) {
            prefetch.add(
                    pieces(
                            20,
                            PIECE_BYTES,
                            number -> {
                                if (number == 1) {
                                    throw new IOException("piece 1");
                                }
                            }));
            assertThat(prefetch.take().number).isZero();
            assertThatThrownBy(prefetch::take).hasMessage("piece 1");
        }
    }

    @Test
    void closingOnAnInterruptedThreadStillStopsBlockedLoads() throws Exception {
        CountDownLatch loading = new CountDownLatch(4);
        OrderedPrefetch<Numbered> prefetch = new OrderedPrefetch<>("test", 4, budget);
        prefetch.add(
                pieces(
                        20,
                        PIECE_BYTES,
                        number -> {
                            loading.countDown();
                            new CountDownLatch(1).await();
                        }));
        loading.await();
        Thread.currentThread().interrupt();
        prefetch.close();
        assertThat(Thread.interrupted()).isTrue();
    }
}
