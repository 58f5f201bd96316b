/** Cuts a grid of cells into blocks, and fetches each block's chunks. */
@NullMarked
package io.chunkwise.ndarray.grid;

import org.jspecify.annotations.NullMarked;
