/** What the formats that are one binary file share: checked reads of metadata, and plain arrays. */
@NullMarked
package io.chunkwise.ndarray.format.file;

import org.jspecify.annotations.NullMarked;
