/** The sink, for DataStream jobs and beneath the SQL connector. */
@NullMarked
package io.chunkwise.bucket.sink;

import org.jspecify.annotations.NullMarked;
