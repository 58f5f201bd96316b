/**
 * The atlas container, version 8: many datasets in one file, with a segment for each variable.
 * Segment and block are atlas's own terms here: a segment holds one variable of all datasets, and a
 * block is the part of a segment that is compressed as one.
 */
@NullMarked
package io.chunkwise.ndarray.format.atlas;

import org.jspecify.annotations.NullMarked;
