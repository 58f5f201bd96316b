package io.chunkwise.cli;

import org.slf4j.LoggerFactory;
import picocli.CommandLine;

import java.io.PrintWriter;

import static java.nio.charset.StandardCharsets.UTF_8;

/** The entry point behind {@code ./chunkwise}. */
@CommandLine.Command(
        name = "chunkwise",
        description = "Runs Flink SQL with the Chunkwise connectors on an embedded cluster.",
        mixinStandardHelpOptions = true,
        version = "Chunkwise 0.1.0",
        scope = CommandLine.ScopeType.INHERIT,
        subcommands = {
            QueryCommand.class,
            DescribeCommand.class,
            SqlCommand.class,
            IndexCommand.class
        })
public final class Launcher {

    private Launcher() {}

    public static void main(String[] args) {
        System.exit(
                run(
                        new PrintWriter(System.out, false, UTF_8),
                        new PrintWriter(System.err, true, UTF_8),
                        args));
    }

    /** Runs one command and returns its exit code. */
    public static int run(PrintWriter out, PrintWriter err, String... args) {
        int exitCode =
                new CommandLine(new Launcher())
                        .setOut(out)
                        .setErr(err)
                        .setCaseInsensitiveEnumValuesAllowed(true)
                        .setExpandAtFiles(false)
                        .setExecutionExceptionHandler(
                                (failure, command, parsed) -> {
                                    LoggerFactory.getLogger(Launcher.class)
                                            .error("The command failed.", failure);
                                    out.flush();
                                    err.println("error: " + Failures.explain(failure));
                                    return CommandLine.ExitCode.SOFTWARE;
                                })
                        .execute(args);
        out.flush();
        return exitCode;
    }
}
