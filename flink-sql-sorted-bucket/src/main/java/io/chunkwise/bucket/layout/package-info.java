/** A table's folder: Spark's names, and the log that makes the sink's commits atomic. */
@NullMarked
package io.chunkwise.bucket.layout;

import org.jspecify.annotations.NullMarked;
