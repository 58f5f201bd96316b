package io.chunkwise.cli;

import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.Marker;
import org.apache.logging.log4j.message.Message;
import org.apache.logging.log4j.message.MessageFactory;
import org.apache.logging.log4j.simple.SimpleLogger;
import org.apache.logging.log4j.simple.SimpleLoggerContext;
import org.apache.logging.log4j.simple.SimpleLoggerContextFactory;
import org.apache.logging.log4j.spi.ExtendedLogger;
import org.apache.logging.log4j.spi.LoggerContext;
import org.apache.logging.log4j.util.PropertiesUtil;
import org.jspecify.annotations.Nullable;

import java.net.URI;

/**
 * The launcher's logging unless the user asks for a log: it prints hints about a query for the
 * query's author, and nothing else. Log4j's own implementation takes a tenth of a second to start.
 */
public final class HintsOnlyLogging extends SimpleLoggerContextFactory {

    private static final String HINTS = "io.chunkwise.ndarray.planner.LongitudeHint";

    private final LoggerContext context =
            new SimpleLoggerContext() {
                @Override
                public ExtendedLogger getLogger(String name, @Nullable MessageFactory messages) {
                    return new HintLogger(name, messages);
                }
            };

    @Override
    public LoggerContext getContext(
            String caller,
            @Nullable ClassLoader loader,
            @Nullable Object external,
            boolean current) {
        return context;
    }

    @Override
    public LoggerContext getContext(
            String caller,
            @Nullable ClassLoader loader,
            @Nullable Object external,
            boolean current,
            @Nullable URI configuration,
            @Nullable String name) {
        return context;
    }

    private static final class HintLogger extends SimpleLogger {

        private static final long serialVersionUID = 1L;

        HintLogger(String name, @Nullable MessageFactory messages) {
            super(
                    name,
                    name.equals(HINTS) ? Level.WARN : Level.OFF,
                    /* showLogName= */ false,
                    /* showShortLogName= */ false,
                    /* showDateTime= */ false,
                    /* showContextMap= */ false,
                    null,
                    messages,
                    PropertiesUtil.getProperties(),
                    System.err);
        }

        @Override
        public void logMessage(
                String caller,
                Level level,
                @Nullable Marker marker,
                Message message,
                @Nullable Throwable cause) {
            System.err.println("hint: " + message.getFormattedMessage());
        }
    }
}
