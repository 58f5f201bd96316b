package io.chunkwise.cli;

import java.io.IOException;

/** What one connector finds at a path. */
interface PathTable {

    /** Lines for a person: the layout of the data. */
    String summary() throws IOException;

    /**
     * The inferred table.
     *
     * @param query the SQL that will read it, which may name columns that {@code *} leaves out
     */
    TableDefinition definition(String query) throws IOException;
}
