package io.chunkwise.testing;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

import static org.assertj.core.api.Assertions.assertThat;

/** Waits for what another thread will bring about. */
public final class Eventually {

    private Eventually() {}

    public static void holds(String what, Callable<Boolean> condition) throws Exception {
        holds(what, Duration.ofMillis(2), condition);
    }

    /** For a condition that is costly to ask. */
    public static void holds(String what, Duration pause, Callable<Boolean> condition)
            throws Exception {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(2);
        while (!condition.call()) {
            assertThat(deadline - System.nanoTime())
                    .as("time left to wait until " + what)
                    .isPositive();
            Thread.sleep(pause.toMillis());
        }
    }
}
