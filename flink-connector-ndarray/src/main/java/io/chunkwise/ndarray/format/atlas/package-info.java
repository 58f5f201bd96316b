/** The atlas container, version 8: many datasets in one file, with a segment for each variable. */
@NullMarked
package io.chunkwise.ndarray.format.atlas;

import org.jspecify.annotations.NullMarked;
