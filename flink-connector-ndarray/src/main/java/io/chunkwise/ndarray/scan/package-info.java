/** Plans one dataset's scan: which cells, in which blocks. */
@NullMarked
package io.chunkwise.ndarray.scan;

import org.jspecify.annotations.NullMarked;
