/** The SQL face of the Lance connector: tables, the catalog and its procedures. */
@NullMarked
package io.chunkwise.index.table;

import org.jspecify.annotations.NullMarked;
