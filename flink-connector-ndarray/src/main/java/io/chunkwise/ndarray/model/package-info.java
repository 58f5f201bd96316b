/** The one model that every format produces: datasets of variables, each a grid of chunks. */
@NullMarked
package io.chunkwise.ndarray.model;

import org.jspecify.annotations.NullMarked;
