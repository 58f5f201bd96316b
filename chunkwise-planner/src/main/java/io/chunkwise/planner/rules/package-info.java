/**
 * What the connectors' rules share. This package links against the planner, so only {@code
 * RuleClassLoader} may load it.
 */
@NullMarked
package io.chunkwise.planner.rules;

import org.jspecify.annotations.NullMarked;
