/** Writes rows to Zarr, as a grid or appended along one dimension. */
@NullMarked
package io.chunkwise.ndarray.sink;

import org.jspecify.annotations.NullMarked;
