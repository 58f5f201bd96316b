/**
 * Installs a connector's rules in the planner's configuration. This package links against the
 * planner, so only {@code RuleClassLoader} may load it.
 */
@NullMarked
package io.chunkwise.planner.install;

import org.jspecify.annotations.NullMarked;
