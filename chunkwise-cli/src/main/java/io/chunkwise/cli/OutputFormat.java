package io.chunkwise.cli;

/** How results are printed. */
enum OutputFormat {
    TABLE,
    CSV,
    /** One object a line. */
    JSON
}
