/** Streams of rows in key order, and what joins, groups, sorts and spills them. */
@NullMarked
package io.chunkwise.bucket.rows;

import org.jspecify.annotations.NullMarked;
