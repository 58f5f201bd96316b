/** Options that the connectors share. */
@NullMarked
package io.chunkwise.core;

import org.jspecify.annotations.NullMarked;
