/** Tables in Spark's bucketed Parquet layout. */
@NullMarked
package io.chunkwise.bucket;

import org.jspecify.annotations.NullMarked;
