package io.chunkwise.cli;

import io.chunkwise.cli.rows.ArrowRows;
import io.chunkwise.core.io.Storage;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableEnvironment;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

import java.io.BufferedOutputStream;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.Callable;

import static org.apache.flink.util.Preconditions.checkArgument;

/** {@code chunkwise query}. */
@CommandLine.Command(
        name = "query",
        description = "Runs one query over one path, as the table `data`.")
final class QueryCommand implements Callable<Integer> {

    /** The formats in which a result can go to standard output. */
    enum Format {
        TABLE,
        CSV,
        JSON,
        ARROW
    }

    @CommandLine.Spec CommandLine.Model.CommandSpec command;
    @CommandLine.Mixin FlinkOptions flink;
    @CommandLine.Mixin QueryTables tables;
    @CommandLine.Mixin WriteOptions write;

    @CommandLine.Parameters(index = "1", paramLabel = "SQL", description = "The query.")
    String sql = "";

    @CommandLine.Option(names = "--format", description = "table (default), csv, json or arrow.")
    @Nullable Format format;

    @CommandLine.Option(
            names = "--output",
            paramLabel = "FILE",
            description =
                    "Writes the result as a .zarr, .nc, .tif, .png, .parquet, .arrow or .csv.")
    @Nullable String output;

    @CommandLine.Option(
            names = "--dimensions",
            split = ",",
            paramLabel = "COLUMN",
            description =
                    "The dimensions of a grid that is written, if not the result's coordinate columns.")
    List<String> dimensions = new ArrayList<>();

    @Override
    public Integer call() throws Exception {
        Configuration configuration = flink.load();
        QueryOutput file = file();
        Session.prepareCluster(configuration);
        QueryTables.Query query = tables.bind(sql);
        PrintWriter err = command.commandLine().getErr();
        OutputFormat printed =
                format == null || format == Format.ARROW
                        ? OutputFormat.TABLE
                        : OutputFormat.valueOf(format.name());
        // Other output would corrupt an Arrow stream, so it goes to standard error.
        try (Session session =
                new Session(
                        configuration,
                        printed,
                        format == Format.ARROW ? err : command.commandLine().getOut(),
                        err)) {
            for (String declaration : query.declarations()) {
                session.execute(declaration);
            }
            if (file == null && format != Format.ARROW) {
                session.executeScript(query.script());
                return 0;
            }
            TableEnvironment environment = runAllButLast(session, query.script());
            Table result = lastQuery(session, environment, query.script());
            if (file != null) {
                file.write(result, environment.getConfig());
            } else {
                QueryOutput.writeRows(
                        result,
                        err,
                        (rows, columns) ->
                                ArrowRows.writeStream(
                                        rows,
                                        columns,
                                        new BufferedOutputStream(new StandardOutput())));
            }
        }
        return 0;
    }

    private @Nullable QueryOutput file() {
        if (output == null) {
            checkArgument(
                    !write.overwrite && write.chunks == null && dimensions.isEmpty(),
                    "--overwrite, --chunks and --dimensions need --output.");
            return null;
        }
        checkArgument(
                format == null, "--output takes its format from the file's name, and no --format.");
        Path target = Storage.parse(output);
        FileKind kind = FileKind.of(target, EnumSet.allOf(FileKind.class));
        write.takeFrom(tables.data.options, kind);
        return new QueryOutput(target, kind, write, dimensions, command.commandLine().getErr());
    }

    /** The earlier statements may set options and define views. */
    private static TableEnvironment runAllButLast(Session session, String script)
            throws StatementException {
        List<SqlScript.Statement> statements = SqlScript.split(script);
        checkArgument(!statements.isEmpty(), "There is no query whose result could be written.");
        session.executeScript(
                script.substring(
                        0, script.lastIndexOf(statements.get(statements.size() - 1).text())));
        TableEnvironment environment = session.tables();
        checkArgument(
                environment.getConfig().get(ExecutionOptions.RUNTIME_MODE)
                        == RuntimeExecutionMode.BATCH,
                "--output and --format arrow need batch mode.");
        return environment;
    }

    private static Table lastQuery(Session session, TableEnvironment environment, String script)
            throws StatementException {
        List<SqlScript.Statement> statements = SqlScript.split(script);
        SqlScript.Statement last = statements.get(statements.size() - 1);
        try {
            return environment.sqlQuery(last.text());
        } catch (RuntimeException e) {
            throw StatementException.of(last, e, statements.size() > 1, session::isReserved);
        }
    }
}
