/** Planned reads through Flink's file systems. */
@NullMarked
package io.chunkwise.core.io;

import org.jspecify.annotations.NullMarked;
