/** Finds the datasets under a folder or a glob, and joins files that hold one variable each. */
@NullMarked
package io.chunkwise.ndarray.collection;

import org.jspecify.annotations.NullMarked;
