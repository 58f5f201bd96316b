/**
 * The rewrites that move filters, joins, aggregates and top-n into a scan, and that prepare times,
 * functions and the sink for it. Only the planner bridge loads this package.
 */
@NullMarked
package io.chunkwise.ndarray.planner;

import org.jspecify.annotations.NullMarked;
