package io.chunkwise.core.sink;

import io.chunkwise.core.memory.ByteBudget;

import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class WriteBehindTest {

    private final ByteBudget budget = new ByteBudget(300);

    @Test
    void writesRunInOrderAndAFullBudgetBlocksTheCaller() throws Exception {
        List<Integer> written = new CopyOnWriteArrayList<>();
        CountDownLatch storage = new CountDownLatch(1);
        try (WriteBehind writes = new WriteBehind("test", budget)) {
            FutureTask<Void> task =
                    new FutureTask<>(
                            () -> {
                                for (int i = 0; i < 6; i++) {
                                    int number = i;
                                    writes.submit(
                                            writes.acquire(100),
                                            () -> {
                                                storage.await();
                                                written.add(number);
                                            });
                                }
                                writes.flush();
                                return null;
                            });
            new Thread(task).start();
            assertThatThrownBy(() -> task.get(200, TimeUnit.MILLISECONDS))
                    .isInstanceOf(TimeoutException.class);
            storage.countDown();
            task.get();
        }
        assertThat(written).containsExactly(0, 1, 2, 3, 4, 5);
        assertThat(budget.peak()).isLessThanOrEqualTo(300);
        assertThat(budget.inFlight()).isZero();
    }

    @Test
    void aFailureReachesTheCallerAndStopsLaterWrites() throws Exception {
        AtomicBoolean ran = new AtomicBoolean();
        try (WriteBehind writes = new WriteBehind("test", budget)) {
            ByteBudget.Lease second = writes.acquire(1);
            writes.submit(
                    writes.acquire(1000),
                    () -> {
                        throw new IOException("disk full");
                    });
            writes.submit(second, () -> ran.set(true));
            assertThatThrownBy(writes::flush).hasMessage("disk full");
        }
        assertThat(ran).isFalse();
        assertThat(budget.inFlight()).isZero();
    }

    @Test
    void closingInterruptsAndCreditsEveryByte() throws Exception {
        try (WriteBehind writes = new WriteBehind("test", budget)) {
            writes.submit(writes.acquire(100), () -> new CountDownLatch(1).await());
            writes.submit(writes.acquire(100), () -> new CountDownLatch(1).await());
        }
        assertThat(budget.inFlight()).isZero();
    }
}
