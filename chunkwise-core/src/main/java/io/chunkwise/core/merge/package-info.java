/** Merging and sorting of more records than fit in memory. */
@NullMarked
package io.chunkwise.core.merge;

import org.jspecify.annotations.NullMarked;
