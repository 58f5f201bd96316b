/** The catalog that shows the datasets under a folder as tables. */
@NullMarked
package io.chunkwise.ndarray.catalog;

import org.jspecify.annotations.NullMarked;
