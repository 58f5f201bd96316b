/**
 * Filters that rule out partitions, buckets and row groups. Flink still applies them to the rows.
 */
@NullMarked
package io.chunkwise.bucket.filter;

import org.jspecify.annotations.NullMarked;
