/** The sink's SQL interface. */
@NullMarked
package io.chunkwise.ndarray.sink.table;

import org.jspecify.annotations.NullMarked;
