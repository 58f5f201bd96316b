/**
 * Opens, reads and commits Lance datasets through Lance's library. It knows nothing of splits,
 * checkpoints or SQL.
 */
@NullMarked
package io.chunkwise.index.dataset;

import org.jspecify.annotations.NullMarked;
