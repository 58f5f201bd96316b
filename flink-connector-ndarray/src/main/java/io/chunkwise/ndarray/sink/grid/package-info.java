/** Finds a grid's coordinates, and brings each chunk's cells to its one writer. */
@NullMarked
package io.chunkwise.ndarray.sink.grid;

import org.jspecify.annotations.NullMarked;
