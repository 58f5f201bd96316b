/** Stages rows that are appended along one dimension. */
@NullMarked
package io.chunkwise.ndarray.sink.append;

import org.jspecify.annotations.NullMarked;
