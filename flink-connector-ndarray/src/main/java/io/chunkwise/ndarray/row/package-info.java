/** Shows a loaded block as Flink rows, a short run of cells at a time. */
@NullMarked
package io.chunkwise.ndarray.row;

import org.jspecify.annotations.NullMarked;
