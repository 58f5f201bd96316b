package io.chunkwise.cli;

/** How results are printed. */
enum OutputFormat {
    TABLE,
    CSV,
    /** One JSON object on each line. */
    JSON
}
