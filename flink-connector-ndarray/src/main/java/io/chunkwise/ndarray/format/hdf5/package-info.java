/**
 * HDF5's structures, as its file format specification names them. Chunks are looked up on demand.
 */
@NullMarked
package io.chunkwise.ndarray.format.hdf5;

import org.jspecify.annotations.NullMarked;
