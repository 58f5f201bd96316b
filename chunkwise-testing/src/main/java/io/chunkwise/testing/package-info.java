/** What the tests of every module share. */
@NullMarked
package io.chunkwise.testing;

import org.jspecify.annotations.NullMarked;
