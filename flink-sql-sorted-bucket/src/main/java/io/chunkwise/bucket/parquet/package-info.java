/** Reading and writing Parquet files as Flink rows, without Hadoop. */
@NullMarked
package io.chunkwise.bucket.parquet;

import org.jspecify.annotations.NullMarked;
