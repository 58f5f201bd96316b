package io.chunkwise.cli;

import org.apache.flink.util.ExceptionUtils;

import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;

/** The entry point behind {@code ./chunkwise}. */
@CommandLine.Command(
        name = "chunkwise",
        description = "Runs Flink SQL with the Chunkwise connectors on an embedded cluster.",
        mixinStandardHelpOptions = true,
        version = "Chunkwise 0.2.0",
        scope = CommandLine.ScopeType.INHERIT,
        subcommands = {
            QueryCommand.class,
            DescribeCommand.class,
            SqlCommand.class,
            ConvertCommand.class,
            IndexCommand.class
        })
public final class Launcher {

    private Launcher() {}

    public static void main(String[] args) {
        StandardOutput stdout = new StandardOutput();
        PrintWriter err = new PrintWriter(System.err, true, UTF_8);
        try {
            TempFolder.install();
            HandlerCache.install();
        } catch (Exception e) {
            System.exit(report(e, err));
        }
        System.exit(run(new PrintWriter(stdout, false, UTF_8), stdout::failure, err, args));
    }

    /** Runs one command and returns its exit code. */
    public static int run(PrintWriter out, PrintWriter err, String... args) {
        return run(out, () -> null, err, args);
    }

    /**
     * @param outFailure tells why {@code out} has failed, if it has
     */
    private static int run(
            PrintWriter out,
            Supplier<@Nullable IOException> outFailure,
            PrintWriter err,
            String... args) {
        if (Stream.of(args).anyMatch(arg -> arg.contains("\uFFFD"))) {
            err.println(
                    "error: an argument is not text in this locale's encoding. Use UTF-8, and a UTF-8 locale.");
            return CommandLine.ExitCode.USAGE;
        }
        int exitCode =
                new CommandLine(new Launcher())
                        .setOut(out)
                        .setErr(err)
                        .setCaseInsensitiveEnumValuesAllowed(true)
                        .setExpandAtFiles(false)
                        .setExecutionExceptionHandler(
                                (failure, command, parsed) -> {
                                    // A failure of the output is reported below, with its cause.
                                    return out.checkError()
                                            ? CommandLine.ExitCode.OK
                                            : report(failure, err);
                                })
                        .execute(args);
        if (!out.checkError()) {
            return exitCode;
        }
        IOException cause = outFailure.get();
        return report(
                new IOException(
                        "the output cannot be written"
                                + (cause == null ? "" : ": " + cause.getMessage()),
                        cause),
                err);
    }

    private static int report(Throwable failure, PrintWriter err) {
        if (isExiting()
                || ExceptionUtils.findThrowable(failure, StandardOutput::isBrokenPipe)
                        .isPresent()) {
            return CommandLine.ExitCode.OK;
        }
        LoggerFactory.getLogger(Launcher.class).error("The command failed.", failure);
        err.println("error: " + Failures.explain(failure));
        return CommandLine.ExitCode.SOFTWARE;
    }

    /** After Ctrl-C, Flink's shutdown hooks make the job fail. The signal sets the exit code. */
    private static boolean isExiting() {
        try {
            Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
            return false;
        } catch (IllegalStateException e) {
            return true;
        }
    }
}
