/** What a sink writes, and how a row's values become stored ones. */
@NullMarked
package io.chunkwise.ndarray.sink.spec;

import org.jspecify.annotations.NullMarked;
