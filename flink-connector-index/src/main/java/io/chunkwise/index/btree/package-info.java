/**
 * Reads, writes and merges segments of Lance's btree index under a budget. It knows nothing of
 * splits, checkpoints or SQL.
 */
@NullMarked
package io.chunkwise.index.btree;

import org.jspecify.annotations.NullMarked;
