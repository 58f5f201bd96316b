/** Hands out blocks, on the JobManager. */
@NullMarked
package io.chunkwise.ndarray.source.enumerator;

import org.jspecify.annotations.NullMarked;
