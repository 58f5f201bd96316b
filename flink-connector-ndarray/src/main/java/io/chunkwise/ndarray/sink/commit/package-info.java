/** Turns the files that writers staged into one commit. */
@NullMarked
package io.chunkwise.ndarray.sink.commit;

import org.jspecify.annotations.NullMarked;
