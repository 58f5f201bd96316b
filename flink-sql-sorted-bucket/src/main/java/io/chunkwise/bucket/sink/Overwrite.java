package io.chunkwise.bucket.sink;

import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * What an overwrite knew when it was planned.
 *
 * @param planned the fingerprint of each partition that had files
 * @param always the partitions that are replaced even if no row is written to them
 */
record Overwrite(Map<String, String> planned, List<String> always) implements Serializable {}
