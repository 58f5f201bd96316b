/** The bridge that installs a connector's rules in Flink's batch planner. */
@NullMarked
package io.chunkwise.planner;

import org.jspecify.annotations.NullMarked;
