/** The SQL connector. */
@NullMarked
package io.chunkwise.bucket.table;

import org.jspecify.annotations.NullMarked;
