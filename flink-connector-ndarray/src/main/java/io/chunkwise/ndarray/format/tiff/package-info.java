/** GeoTIFF, which includes cloud-optimised GeoTIFF and BigTIFF. */
@NullMarked
package io.chunkwise.ndarray.format.tiff;

import org.jspecify.annotations.NullMarked;
