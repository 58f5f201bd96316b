package io.chunkwise.cli;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.table.api.ResultKind;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.gateway.api.session.SessionEnvironment;
import org.apache.flink.table.gateway.api.session.SessionHandle;
import org.apache.flink.table.gateway.rest.util.SqlGatewayRestAPIVersion;
import org.apache.flink.table.gateway.service.context.DefaultContext;
import org.apache.flink.table.gateway.service.context.SessionContext;
import org.apache.flink.table.gateway.service.operation.OperationExecutor;
import org.apache.flink.table.operations.ModifyOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.StatementSetOperation;
import org.apache.flink.table.operations.command.ResetOperation;
import org.apache.flink.table.operations.command.SetOperation;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

import java.io.PrintWriter;
import java.util.Collections;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.Executors;

/**
 * Runs statements one after another and prints their results. It keeps its state in the SQL
 * gateway's session, so that SET can change the runtime mode between statements.
 */
final class Session implements AutoCloseable {

    private final SessionContext context;
    private final OutputFormat format;
    private final PrintWriter out;
    private final PrintWriter err;

    Session(Configuration defaults, OutputFormat format, PrintWriter out, PrintWriter err) {
        this.context =
                SessionContext.create(
                        new DefaultContext(defaults, List.of()),
                        SessionHandle.create(),
                        SessionEnvironment.newBuilder()
                                .setSessionEndpointVersion(
                                        SqlGatewayRestAPIVersion.getDefaultVersion())
                                .build(),
                        Executors.newSingleThreadExecutor());
        this.format = format;
        this.out = out;
        this.err = err;
    }

    void execute(String statement) throws Exception {
        TableEnvironmentInternal tables =
                new OperationExecutor(context, new Configuration()).getTableEnvironment();
        Operation operation = tables.getParser().parse(statement).get(0);
        if (operation instanceof SetOperation set && set.getKey().isPresent()) {
            context.set(set.getKey().get().strip(), set.getValue().orElseThrow());
        } else if (operation instanceof SetOperation) {
            new TreeMap<>(context.getSessionConf().toMap())
                    .forEach((key, value) -> out.println(key + " = " + value));
        } else if (operation instanceof ResetOperation reset) {
            reset.getKey().ifPresentOrElse(context::reset, context::reset);
        } else {
            run(tables, operation);
        }
    }

    private void run(TableEnvironmentInternal tables, Operation operation) throws Exception {
        Configuration settings = context.getSessionConf();
        boolean streaming =
                settings.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.STREAMING;
        if (!streaming) {
            tables.getConfig()
                    .set(TaskManagerOptions.NUM_TASK_SLOTS, FlinkOptions.batchSlots(settings));
        }
        try (Progress progress = new Progress(err)) {
            TableResult result = tables.executeInternal(operation);
            if (operation instanceof ModifyOperation
                    || operation instanceof StatementSetOperation) {
                result.await();
            } else if (result.getResultKind() == ResultKind.SUCCESS_WITH_CONTENT) {
                try (CloseableIterator<Row> rows = result.collect()) {
                    boolean any = rows.hasNext();
                    progress.close();
                    boolean changelog = streaming && result.getJobClient().isPresent();
                    new ResultPrinter(result.getResolvedSchema().getColumnNames(), changelog, out)
                            .print(any ? rows : Collections.emptyIterator(), format);
                }
            }
        }
    }

    @Override
    public void close() {
        context.close();
    }
}
