/** NetCDF-3 and NetCDF-4. */
@NullMarked
package io.chunkwise.ndarray.format.netcdf;

import org.jspecify.annotations.NullMarked;
