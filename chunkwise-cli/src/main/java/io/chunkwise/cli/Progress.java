package io.chunkwise.cli;

import java.io.PrintWriter;
import java.util.Locale;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** On a terminal, one line that shows how a long job is getting on. Closing erases it. */
final class Progress implements AutoCloseable {

    private static final long QUIET_SECONDS = 3;
    private static final String ERASE_LINE = "\r\u001b[K";

    private final PrintWriter terminal;
    private final Timer timer = new Timer("chunkwise-progress", true);
    private final long startNanos = System.nanoTime();
    private final Supplier<String> statusText;
    private boolean shown;
    private boolean closed;

    /** Counts the rows that sources read from now on. */
    Progress(PrintWriter terminal) {
        this(terminal, rowsSince(RowsReadReporter.total()));
    }

    /**
     * @param statusText tells how much is done; the timer's thread calls it
     */
    Progress(PrintWriter terminal, Supplier<String> statusText) {
        this.terminal = terminal;
        this.statusText = statusText;
        // The launcher's script sets this property when standard error is a terminal, which Java
        // cannot tell.
        if (Boolean.getBoolean("chunkwise.stderr-terminal")) {
            timer.schedule(
                    new TimerTask() {
                        @Override
                        public void run() {
                            show();
                        }
                    },
                    TimeUnit.SECONDS.toMillis(QUIET_SECONDS),
                    500);
        }
    }

    private static Supplier<String> rowsSince(long before) {
        return () -> String.format(Locale.ROOT, "%,d rows read", RowsReadReporter.total() - before);
    }

    private synchronized void show() {
        if (!closed) {
            shown = true;
            terminal.format(
                    Locale.ROOT,
                    "%s%s in %d s",
                    ERASE_LINE,
                    statusText.get(),
                    TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startNanos));
        }
    }

    @Override
    public synchronized void close() {
        timer.cancel();
        if (shown && !closed) {
            terminal.print(ERASE_LINE);
            terminal.flush();
        }
        closed = true;
    }
}
