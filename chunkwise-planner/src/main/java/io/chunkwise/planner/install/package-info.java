/**
 * The bridge's far side. It links against the planner, so only the bridge's class loader may load
 * it.
 */
@NullMarked
package io.chunkwise.planner.install;

import org.jspecify.annotations.NullMarked;
