/**
 * Keeps btree indexes current and compacts fragments. All its state is in the dataset, so any task
 * may be run again.
 */
@NullMarked
package io.chunkwise.index.maintenance;

import org.jspecify.annotations.NullMarked;
