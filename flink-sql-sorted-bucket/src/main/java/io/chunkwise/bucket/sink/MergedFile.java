package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.layout.BucketFile;

import java.util.List;

/**
 * A staged file with the rows of some committed files. The commit swaps it for those files if they
 * are all still in the table, and drops it otherwise.
 */
record MergedFile(BucketFile file, List<BucketFile> replaces) {}
