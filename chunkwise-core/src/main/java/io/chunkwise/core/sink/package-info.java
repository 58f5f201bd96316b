/** Sizes a sink by the bytes of its rows, and writes behind the task thread under a budget. */
@NullMarked
package io.chunkwise.core.sink;

import org.jspecify.annotations.NullMarked;
