/** Compression, checksums and filters, shared by the formats. */
@NullMarked
package io.chunkwise.ndarray.codec;

import org.jspecify.annotations.NullMarked;
