/** A FLIP-27 scan of a Lance dataset. */
@NullMarked
package io.chunkwise.index.source;

import org.jspecify.annotations.NullMarked;
