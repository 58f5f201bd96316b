package io.chunkwise.cli;

import io.chunkwise.core.io.Storage;

import picocli.CommandLine;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;

/** A path to read without DDL, and the connector options that go with it. */
final class PathArgument {

    @CommandLine.Parameters(
            index = "0",
            paramLabel = "PATH",
            description = "A file, store or folder.")
    String path = "";

    @CommandLine.Option(
            names = {"-o", "--option"},
            paramLabel = "KEY=VALUE",
            description = "Sets a connector option, such as group or dimensions.")
    Map<String, String> options = new LinkedHashMap<>();

    /** Opens the table with the connector that recognises the data at the path. */
    PathTable open() throws IOException {
        return open(path, options);
    }

    static PathTable open(String path, Map<String, String> options) throws IOException {
        PathTable table = CsvPathTable.find(path, options);
        if (table == null) {
            table = LancePathTable.find(path, options);
        }
        if (table == null) {
            table = BucketPathTable.find(path, options);
        }
        return table != null ? table : new ArrayPathTable(Storage.parse(path), options);
    }
}
