/**
 * Each figure in the docs, measured beside its peer: another tool, or a lower bound, that does the
 * same work. A benchmark is a class with a main method.
 */
@NullMarked
package io.chunkwise.benchmarks;

import org.jspecify.annotations.NullMarked;
