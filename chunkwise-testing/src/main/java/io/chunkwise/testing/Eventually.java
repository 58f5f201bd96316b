package io.chunkwise.testing;

import org.apache.flink.util.function.RunnableWithException;

import java.time.Duration;
import java.util.concurrent.Callable;

import static org.assertj.core.api.Assertions.assertThat;

/** Waits for what another thread will bring about. */
public final class Eventually {

    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private Eventually() {}

    public static void holds(String what, Callable<Boolean> condition) throws Exception {
        holds(what, Duration.ofMillis(2), condition);
    }

    /** Waits for a condition that is costly to check, with the given pause between checks. */
    public static void holds(String what, Duration pause, Callable<Boolean> condition)
            throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.call()) {
            assertThat(deadline - System.nanoTime())
                    .as("time left to wait until " + what)
                    .isPositive();
            Thread.sleep(pause.toMillis());
        }
    }

    /** Repeats assertions until they pass. If they never do, their own failure is the error. */
    public static void passes(Duration pause, RunnableWithException assertions) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            try {
                assertions.run();
                return;
            } catch (AssertionError failure) {
                if (System.nanoTime() > deadline) {
                    throw failure;
                }
                Thread.sleep(pause.toMillis());
            }
        }
    }
}
