package io.chunkwise.index.maintenance;

/**
 * What a task has committed.
 *
 * @param summary the line that procedures and the launcher show
 * @param version the version that the commit made
 * @param rows the live rows that the task went through
 * @param files the data files or segments that it read
 */
record Report(String summary, long version, long rows, int files) {}
