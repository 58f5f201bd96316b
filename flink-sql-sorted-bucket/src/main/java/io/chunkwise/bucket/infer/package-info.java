/** Works out a table's declaration from its folder. */
@NullMarked
package io.chunkwise.bucket.infer;

import org.jspecify.annotations.NullMarked;
