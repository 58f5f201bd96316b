/**
 * Changes a store in steps that can be repeated, on file systems that replace nothing atomically.
 */
@NullMarked
package io.chunkwise.ndarray.format.zarr.commit;

import org.jspecify.annotations.NullMarked;
