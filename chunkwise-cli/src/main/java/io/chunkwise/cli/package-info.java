/** The launcher's commands. */
@NullMarked
package io.chunkwise.cli;

import org.jspecify.annotations.NullMarked;
