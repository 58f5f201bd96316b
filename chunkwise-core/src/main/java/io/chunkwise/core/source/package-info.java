/** The pull protocol of a FLIP-27 source: readers ask for work when they run low. */
@NullMarked
package io.chunkwise.core.source;

import org.jspecify.annotations.NullMarked;
