/**
 * Keeps btree indexes current and compacts fragments. All its state is in the dataset, so any task
 * may be run again.
 *
 * <p>Each task is of one {@link MaintenanceTask.Kind}. A <i>run</i> here is one job or procedure
 * call that maintains a dataset, and <i>ours</i> means committed by Chunkwise and not by another
 * Lance writer.
 */
@NullMarked
package io.chunkwise.index.maintenance;

import org.jspecify.annotations.NullMarked;
