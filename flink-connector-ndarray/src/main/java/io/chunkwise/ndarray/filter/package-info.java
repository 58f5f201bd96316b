/**
 * Turns SQL filters into index ranges. Flink still applies each filter, so a range may hold too
 * much but never too little.
 */
@NullMarked
package io.chunkwise.ndarray.filter;

import org.jspecify.annotations.NullMarked;
