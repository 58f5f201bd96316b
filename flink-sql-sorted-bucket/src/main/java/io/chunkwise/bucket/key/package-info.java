/** How Spark hashes and orders keys. */
@NullMarked
package io.chunkwise.bucket.key;

import org.jspecify.annotations.NullMarked;
