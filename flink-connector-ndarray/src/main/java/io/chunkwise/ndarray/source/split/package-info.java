/** What the source keeps in checkpoints. */
@NullMarked
package io.chunkwise.ndarray.source.split;

import org.jspecify.annotations.NullMarked;
