/** Filters and aggregates loaded blocks, so that only partial results become rows. */
@NullMarked
package io.chunkwise.ndarray.reduce;

import org.jspecify.annotations.NullMarked;
