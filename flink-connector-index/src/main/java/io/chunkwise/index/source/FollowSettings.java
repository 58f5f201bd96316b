package io.chunkwise.index.source;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * How an unbounded source follows the versions after its first.
 *
 * @param interval how often to look for new versions
 * @param changesOnly whether the rows of the first version are left out
 * @param key the columns that identify a row in a changelog; empty to follow appends only
 */
@Internal
public record FollowSettings(Duration interval, boolean changesOnly, List<String> key)
        implements Serializable {

    public FollowSettings {
        checkArgument(interval.toMillis() > 0, "'source.monitor-interval' must be at least 1 ms.");
        key = List.copyOf(key);
    }
}
