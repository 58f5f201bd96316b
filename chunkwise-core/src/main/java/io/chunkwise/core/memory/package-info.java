/** Counts the bytes in flight, and reuses the buffers that hold them. */
@NullMarked
package io.chunkwise.core.memory;

import org.jspecify.annotations.NullMarked;
