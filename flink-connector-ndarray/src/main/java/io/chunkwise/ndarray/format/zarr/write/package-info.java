/** Encodes arrays as Zarr chunks and metadata. It knows nothing of SQL or checkpoints. */
@NullMarked
package io.chunkwise.ndarray.format.zarr.write;

import org.jspecify.annotations.NullMarked;
