package io.chunkwise.planner.rules;

import org.apache.flink.annotation.Internal;

/** Why a part of a query cannot run as a connector's own steps. Flink then runs it as usual. */
@Internal
public final class DeclinedException extends Exception {
    private static final long serialVersionUID = 1L;

    public DeclinedException(String reason) {
        super(reason, null, false, false);
    }
}
