/** Each figure in the docs, measured beside its peer. A benchmark is a class with a main method. */
@NullMarked
package io.chunkwise.benchmarks;

import org.jspecify.annotations.NullMarked;
