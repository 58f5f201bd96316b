/** Writes rows to a Lance dataset exactly once, in bounded memory. */
@NullMarked
package io.chunkwise.index.sink;

import org.jspecify.annotations.NullMarked;
