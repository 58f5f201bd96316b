/** The lookup join: batches of keys against cached pages of a btree. */
@NullMarked
package io.chunkwise.index.lookup;

import org.jspecify.annotations.NullMarked;
