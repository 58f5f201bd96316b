/** The SQL face of the connector. */
@NullMarked
package io.chunkwise.ndarray.table;

import org.jspecify.annotations.NullMarked;
