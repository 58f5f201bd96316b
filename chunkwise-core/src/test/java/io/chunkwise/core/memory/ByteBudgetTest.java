package io.chunkwise.core.memory;

import io.chunkwise.testing.Eventually;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

import static org.assertj.core.api.Assertions.assertThat;

@Timeout(60)
class ByteBudgetTest {

    private final MemoryCap cap = new MemoryCap(3000, Duration.ofHours(1));

    @Test
    void countsBytesUntilTheyAreReturned() {
        ByteBudget budget = new ByteBudget(100, cap);
        ByteBudget.Lease lease = budget.tryAcquire(70);
        assertThat(budget.tryAcquire(31)).isNull();
        lease.resize(40);
        assertThat(budget.inFlight()).isEqualTo(40);
        lease.close();
        lease.close();
        lease.resize(10);
        assertThat(budget.inFlight()).isZero();
        assertThat(cap.inFlight()).isZero();
        assertThat(budget.peak()).isEqualTo(70);
        assertThat(budget.bypasses()).isZero();
    }

    @Test
    void admitsOnlyAnAwaitedRequestOverBudget() throws Exception {
        ByteBudget budget = new ByteBudget(100, cap);
        AtomicBoolean awaited = new AtomicBoolean();
        Future<ByteBudget.Lease> request = waiting(budget, 150, awaited::get);
        awaited.set(true);
        budget.recheck();
        request.get();
        assertThat(budget.inFlight()).isEqualTo(150);
        assertThat(budget.bypasses()).isOne();
    }

    @Test
    void sharesCannotTakeEachOthersBytes() {
        ByteBudget whole = new ByteBudget(100, cap);
        List<ByteBudget> shares = whole.split(4);
        assertThat(shares.get(0).tryAcquire(26)).isNull();
        shares.forEach(share -> assertThat(share.tryAcquire(25)).isNotNull());
        assertThat(whole.inFlight()).isEqualTo(100);
    }

    @Test
    void budgetsInOneJvmShareAThirdOfTheHeap() {
        ByteBudget.Lease first = new ByteBudget(800, cap).tryAcquire(800);
        ByteBudget second = new ByteBudget(800, cap);
        assertThat(second.tryAcquire(201)).isNull();
        first.close();
        assertThat(second.tryAcquire(800)).isNotNull();
    }

    @Test
    void requestsThatCouldExhaustTheHeapTakeTurns() throws Exception {
        ByteBudget.Lease first = new ByteBudget(100, cap).acquire(2000, () -> true);
        Future<ByteBudget.Lease> second = waiting(new ByteBudget(100, cap), 2000, () -> true);
        first.close();
        second.get();
        assertThat(cap.inFlight()).isEqualTo(2000);
    }

    @Test
    void aTurnThatNeverEndsDoesNotDeadlock() throws Exception {
        MemoryCap impatient = new MemoryCap(3000, Duration.ofMillis(1));
        new ByteBudget(100, impatient).acquire(2000, () -> true);
        new ByteBudget(100, impatient).acquire(2000, () -> true);
        assertThat(impatient.inFlight()).isEqualTo(4000);
    }

    /** Returns once the request is seen to block. */
    private static Future<ByteBudget.Lease> waiting(
            ByteBudget budget, long bytes, BooleanSupplier awaited) throws Exception {
        FutureTask<ByteBudget.Lease> request =
                new FutureTask<>(() -> budget.acquire(bytes, awaited));
        Thread thread = new Thread(request);
        thread.start();
        Eventually.holds(
                "the request waits", () -> thread.getState() == Thread.State.TIMED_WAITING);
        assertThat(budget.inFlight()).isZero();
        return request;
    }
}
