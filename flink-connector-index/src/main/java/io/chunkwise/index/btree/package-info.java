/**
 * Reads, writes and merges segments of Lance's btree index under a budget. This package knows
 * nothing of splits, checkpoints or SQL.
 *
 * <p>An <i>entry</i> here is a key with the address of its row. A <i>segment</i> holds the sorted
 * entries of some fragments, which it is said to <i>cover</i>. It has one file with the entries,
 * cut into <i>pages</i>, and a lookup file with the first and last key of each page.
 */
@NullMarked
package io.chunkwise.index.btree;

import org.jspecify.annotations.NullMarked;
