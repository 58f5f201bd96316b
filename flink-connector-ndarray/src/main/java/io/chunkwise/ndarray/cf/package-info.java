/** The CF conventions: what stored numbers mean. */
@NullMarked
package io.chunkwise.ndarray.cf;

import org.jspecify.annotations.NullMarked;
