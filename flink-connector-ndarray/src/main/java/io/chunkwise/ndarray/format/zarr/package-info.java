/** Zarr versions 2 and 3. */
@NullMarked
package io.chunkwise.ndarray.format.zarr;

import org.jspecify.annotations.NullMarked;
