package io.chunkwise.cli;

import io.chunkwise.ndarray.function.NdArrayModule;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.table.api.ResultKind;
import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.gateway.api.session.SessionEnvironment;
import org.apache.flink.table.gateway.api.session.SessionHandle;
import org.apache.flink.table.gateway.rest.util.SqlGatewayRestAPIVersion;
import org.apache.flink.table.gateway.service.context.DefaultContext;
import org.apache.flink.table.gateway.service.context.SessionContext;
import org.apache.flink.table.gateway.service.operation.OperationExecutor;
import org.apache.flink.table.operations.LoadModuleOperation;
import org.apache.flink.table.operations.ModifyOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.StatementSetOperation;
import org.apache.flink.table.operations.command.ResetOperation;
import org.apache.flink.table.operations.command.SetOperation;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

import org.jspecify.annotations.Nullable;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;

import static org.apache.flink.configuration.CheckpointingOptions.CHECKPOINTING_INTERVAL;

/**
 * Runs statements one after another and prints their results. It keeps its state in the SQL
 * gateway's session, so that SET can change the runtime mode between statements.
 */
final class Session implements AutoCloseable {

    private static final Pattern QUIT = Pattern.compile("(?i)\\s*(QUIT|EXIT)\\s*");

    private final SessionContext context;
    private final @Nullable Duration checkpointInterval;
    private final OutputFormat format;
    private final PrintWriter out;
    private final PrintWriter err;

    Session(Configuration defaults, OutputFormat format, PrintWriter out, PrintWriter err) {
        this.context =
                SessionContext.create(
                        new DefaultContext(batchSettings(defaults), List.of()),
                        SessionHandle.create(),
                        SessionEnvironment.newBuilder()
                                .registerModuleCreatorAtHead(
                                        NdArrayModule.NAME,
                                        (settings, classes) -> new NdArrayModule())
                                .setSessionEndpointVersion(
                                        SqlGatewayRestAPIVersion.getDefaultVersion())
                                .build(),
                        Executors.newSingleThreadExecutor());
        this.checkpointInterval = defaults.get(CHECKPOINTING_INTERVAL);
        this.format = format;
        this.out = out;
        this.err = err;
    }

    /** Starts a batch job's cluster in the background. Call it before anything that takes time. */
    static void prepareCluster(Configuration defaults) {
        Configuration settings = batchSettings(defaults);
        if (!isStreaming(settings) && new EmbeddedExecutor().isCompatibleWith(settings)) {
            EmbeddedClusters.prepare(settings, FlinkOptions.batchSlots(settings));
        }
    }

    /** Runs each statement in turn, and stops at QUIT or at the first that fails. */
    void executeScript(String script) throws StatementException {
        List<SqlScript.Statement> statements = SqlScript.split(script);
        for (SqlScript.Statement statement : statements) {
            if (QUIT.matcher(statement.text()).matches()) {
                return;
            }
            try {
                execute(statement.text());
            } catch (Exception e) {
                throw StatementException.of(statement, e, statements.size() > 1, this::isReserved);
            }
        }
    }

    boolean isReserved(String word) {
        try {
            tables().getParser().parse("SELECT 1 AS " + word);
            return false;
        } catch (SqlParserException e) {
            return true;
        }
    }

    /** An environment with the session's tables, and its settings as they are now. */
    TableEnvironmentInternal tables() {
        Configuration settings = context.getSessionConf();
        Configuration forJob = new Configuration();
        if (!isStreaming(settings)) {
            forJob.set(TaskManagerOptions.NUM_TASK_SLOTS, FlinkOptions.batchSlots(settings));
        } else if (checkpointInterval != null && !settings.contains(CHECKPOINTING_INTERVAL)) {
            forJob.set(CHECKPOINTING_INTERVAL, checkpointInterval);
        }
        return new OperationExecutor(context, forJob).getTableEnvironment();
    }

    /**
     * The defaults without their checkpoint interval, with which a batch job would hold its rows
     * back for a checkpoint that never comes.
     */
    private static Configuration batchSettings(Configuration defaults) {
        Configuration settings = EmbeddedExecutor.replaceLocalExecutor(defaults);
        settings.removeConfig(CHECKPOINTING_INTERVAL);
        return settings;
    }

    private static boolean isStreaming(Configuration settings) {
        return settings.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.STREAMING;
    }

    void execute(String statement) throws Exception {
        TableEnvironmentInternal tables = tables();
        Operation operation = tables.getParser().parse(statement).get(0);
        if (operation instanceof SetOperation set && set.getKey().isPresent()) {
            EmbeddedClusters.discardPrepared();
            context.set(set.getKey().get().strip(), set.getValue().orElseThrow());
        } else if (operation instanceof SetOperation) {
            new TreeMap<>(context.getSessionConf().toMap())
                    .forEach((key, value) -> out.println(key + " = " + value));
        } else if (operation instanceof ResetOperation reset) {
            reset.getKey().ifPresentOrElse(context::reset, context::reset);
        } else if (!loadsOurModuleAgain(tables, operation)) {
            run(tables, operation);
        }
    }

    /**
     * Whether a statement loads the ndarray module although it is loaded. Scripts that are also
     * meant for a cluster do so, and the statement is skipped.
     */
    private static boolean loadsOurModuleAgain(TableEnvironment tables, Operation operation) {
        return operation instanceof LoadModuleOperation load
                && load.getModuleName().equals(NdArrayModule.NAME)
                && List.of(tables.listModules()).contains(NdArrayModule.NAME);
    }

    private void run(TableEnvironmentInternal tables, Operation operation) throws Exception {
        boolean streaming = isStreaming(context.getSessionConf());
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
                    new ResultPrinter(
                                    result.getResolvedSchema().getColumnNames(),
                                    changelog,
                                    tables.getConfig().getLocalTimeZone(),
                                    out)
                            .print(any ? rows : Collections.emptyIterator(), format);
                }
            }
        }
    }

    @Override
    public void close() {
        context.close();
        EmbeddedClusters.stopUnused();
    }
}
