/** Maps Flink's types and rows to Arrow's, and back. */
@NullMarked
package io.chunkwise.index.row;

import org.jspecify.annotations.NullMarked;
