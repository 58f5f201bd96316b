/** Recognises a format by its content, and opens it as the one model. */
@NullMarked
package io.chunkwise.ndarray.format;

import org.jspecify.annotations.NullMarked;
