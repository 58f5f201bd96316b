package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.rows.Workspace;

import org.apache.flink.annotation.Internal;

import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/**
 * One split, as the steps of a scan see it.
 *
 * @param files those of each {@link TableRead}, which take them in the order of the tree's leaves
 */
@Internal
public record SplitInput(
        Iterator<List<FilePart>> files, Workspace workspace, LongAdder bytesRead) {}
