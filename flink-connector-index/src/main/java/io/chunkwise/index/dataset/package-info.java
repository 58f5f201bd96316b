/**
 * Opens, reads and commits Lance datasets through Lance's library. This package knows nothing of
 * splits, checkpoints or SQL.
 *
 * <p>A version of a dataset is a list of <i>fragments</i>, each with data files and perhaps a
 * deletion file. A row is <i>live</i> unless it is deleted. Its <i>offset</i> counts all rows
 * before it in its fragment, and its <i>position</i> counts only the live ones. A <i>window</i> is
 * the rows that one read loads.
 */
@NullMarked
package io.chunkwise.index.dataset;

import org.jspecify.annotations.NullMarked;
