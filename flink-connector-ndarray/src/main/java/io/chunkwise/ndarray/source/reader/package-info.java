/** Reads splits, on the TaskManagers. */
@NullMarked
package io.chunkwise.ndarray.source.reader;

import org.jspecify.annotations.NullMarked;
