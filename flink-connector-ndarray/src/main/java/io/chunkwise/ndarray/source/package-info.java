/** The DataStream source. */
@NullMarked
package io.chunkwise.ndarray.source;

import org.jspecify.annotations.NullMarked;
