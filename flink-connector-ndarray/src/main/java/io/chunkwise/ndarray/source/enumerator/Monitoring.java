package io.chunkwise.ndarray.source.enumerator;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;

import java.io.Serializable;
import java.time.Duration;

/**
 * How a path is watched.
 *
 * @param settleTime how long data that looks whole must stay unchanged before it is read
 * @param incompleteTimeout how long data that does not look whole must stay unchanged before it is
 *     read
 */
@Internal
public record Monitoring(Duration interval, Duration settleTime, Duration incompleteTimeout)
        implements Serializable {

    public static final Duration DEFAULT_SETTLE_TIME = Duration.ofSeconds(10);
    public static final Duration DEFAULT_INCOMPLETE_TIMEOUT = Duration.ofMinutes(5);

    public Monitoring {
        if (interval.toMillis() <= 0) {
            throw new ValidationException("'source.monitor-interval' must be at least 1 ms.");
        }
    }
}
