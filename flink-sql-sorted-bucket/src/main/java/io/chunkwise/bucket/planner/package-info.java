/** The rules for Flink's batch planner. Only chunkwise-planner may load this package. */
@NullMarked
package io.chunkwise.bucket.planner;

import org.jspecify.annotations.NullMarked;
