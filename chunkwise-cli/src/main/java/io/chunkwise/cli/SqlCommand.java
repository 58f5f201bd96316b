package io.chunkwise.cli;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.table.client.SqlClient;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

import java.io.File;
import java.io.FileNotFoundException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** {@code chunkwise sql}. */
@CommandLine.Command(
        name = "sql",
        description = "Runs a script, or Flink's interactive SQL client.")
final class SqlCommand implements Callable<Integer> {

    @CommandLine.Spec CommandLine.Model.CommandSpec command;
    @CommandLine.Mixin FlinkOptions flink;

    @CommandLine.Option(
            names = {"-f", "--file"},
            paramLabel = "FILE",
            description =
                    "The script. Without it, standard input is the script unless it is a terminal.")
    @Nullable File script;

    @CommandLine.Option(names = "--format", description = "table (default), csv or json.")
    OutputFormat format = OutputFormat.TABLE;

    @Override
    public Integer call() throws Exception {
        Configuration configuration = flink.load();
        if (script == null && Boolean.getBoolean("chunkwise.stdin-terminal")) {
            runInteractively(EmbeddedExecutor.replaceLocalExecutor(configuration));
            return 0;
        }
        if (script != null && !script.exists()) {
            throw new FileNotFoundException(script + ": no such file");
        }
        byte[] bytes =
                script == null ? System.in.readAllBytes() : Files.readAllBytes(script.toPath());
        Session.prepareCluster(configuration);
        try (Session session =
                new Session(
                        configuration,
                        format,
                        command.commandLine().getOut(),
                        command.commandLine().getErr())) {
            session.executeScript(
                    ReservedFunctions.quote(TextFiles.decode(ByteBuffer.wrap(bytes))));
        }
        return 0;
    }

    private static void runInteractively(Configuration configuration) {
        configuration.set(
                TaskManagerOptions.NUM_TASK_SLOTS, FlinkOptions.batchSlots(configuration));
        Map<String, String> options =
                new TreeMap<>(
                        Map.of(
                                "sql-client.execution.result-mode",
                                "tableau",
                                "sql-gateway.endpoint.rest.address",
                                FlinkOptions.LOOPBACK,
                                "sql-gateway.endpoint.rest.bind-address",
                                FlinkOptions.LOOPBACK,
                                // The cluster lives in this process, so an INSERT must end before
                                // the client does.
                                "table.dml-sync",
                                "true"));
        options.putAll(configuration.toMap());
        SqlClient.main(
                Stream.concat(
                                Stream.of(
                                        SqlClient.MODE_EMBEDDED,
                                        "--init",
                                        new File(
                                                        System.getProperty("chunkwise.root"),
                                                        "chunkwise-cli/conf/interactive.sql")
                                                .toURI()
                                                .toString()),
                                options.entrySet().stream()
                                        .map(
                                                option ->
                                                        "-D"
                                                                + option.getKey()
                                                                + "="
                                                                + option.getValue()))
                        .toArray(String[]::new));
    }
}
