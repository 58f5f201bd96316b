/** The source, for DataStream jobs and beneath the SQL connector. */
@NullMarked
package io.chunkwise.bucket.source;

import org.jspecify.annotations.NullMarked;
