/** What a reader computes from a split: a tree of table reads, joins and aggregates. */
@NullMarked
package io.chunkwise.bucket.scan;

import org.jspecify.annotations.NullMarked;
