/** Loads pieces of work ahead of their consumer, under a budget. */
@NullMarked
package io.chunkwise.core.prefetch;

import org.jspecify.annotations.NullMarked;
