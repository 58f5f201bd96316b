/** Binds a table's columns to a dataset, and infers columns from one. */
@NullMarked
package io.chunkwise.ndarray.schema;

import org.jspecify.annotations.NullMarked;
