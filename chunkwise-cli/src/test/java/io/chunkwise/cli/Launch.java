package io.chunkwise.cli;

import io.chunkwise.testing.Command;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;

/** Runs the launcher's commands in this JVM, which is much quicker than starting one. */
final class Launch {

    private Launch() {}

    static Command run(String... args) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = Launcher.run(new PrintWriter(out), new PrintWriter(err, true), args);
        return new Command(exitCode, out.toString(), err.toString());
    }

    /** Prints results as CSV. */
    static Command script(java.nio.file.Path folder, String script) throws IOException {
        return run(
                "sql",
                "--format",
                "csv",
                "-f",
                Files.writeString(folder.resolve("script.sql"), script).toString());
    }
}
