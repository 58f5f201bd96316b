/** The rule that moves aggregates into the source. Only the planner bridge loads this package. */
@NullMarked
package io.chunkwise.ndarray.planner;

import org.jspecify.annotations.NullMarked;
