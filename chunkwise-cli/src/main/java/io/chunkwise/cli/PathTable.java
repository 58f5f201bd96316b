package io.chunkwise.cli;

import java.io.IOException;
import java.util.function.Predicate;

/** What one connector finds at a path. */
interface PathTable {

    /** Describes the layout of the data, as the first part of the output of {@code describe}. */
    String summary() throws IOException;

    /**
     * The inferred table.
     *
     * @param isNamed tells whether the query names a column that {@code *} leaves out
     */
    TableDefinition definition(Predicate<String> isNamed) throws IOException;

    /**
     * The last part of the output of {@code describe}: by default a CREATE TABLE to paste, without
     * secrets.
     */
    default String declaration() throws IOException {
        return definition(column -> false).withoutUrlToken().createTable(TableDefinition.DATA)
                + ";";
    }
}
