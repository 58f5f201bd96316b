package io.chunkwise.e2e.rig;

import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/** Flink's interactive SQL client. A start takes long, so one session serves many statements. */
public final class SqlClient {

    /** The client reports a failed statement only by printing this. */
    public static final String ERROR = "[ERROR]";

    private static final String PROMPT = "Flink SQL> ";

    private static final Pattern STATEMENT_END = Pattern.compile(";\n");

    private final JavaProcess process;

    /** Starts the process, and does not wait for it. */
    public SqlClient(FlinkHome home) throws Exception {
        this(home, home.lib(), "embedded");
    }

    private SqlClient(FlinkHome home, List<Path> lib, String... mode) throws Exception {
        List<Path> classPath = new ArrayList<>(lib);
        classPath.add(Programs.optional("flink-sql-client"));
        classPath.add(Programs.optional("flink-python"));
        List<String> arguments = new ArrayList<>();
        arguments.add("-Dorg.jline.terminal.dumb=true");
        arguments.add("org.apache.flink.table.client.SqlClient");
        arguments.addAll(List.of(mode));
        arguments.addAll(List.of("--history", home.folder().resolve("history").toString()));
        this.process = home.start("client", "WARN", classPath, arguments.toArray(String[]::new));
    }

    /**
     * For another release of Flink. Its SQL gateway plans the jobs; the client only talks to it.
     */
    public static SqlClient throughGateway(FlinkHome home) throws Exception {
        int port = JavaProcess.freePort();
        home.set("sql-gateway.endpoint.rest.port", port)
                .start("gateway", "INFO", home.lib(), "org.apache.flink.table.gateway.SqlGateway")
                .awaitPort(port);
        return new SqlClient(
                home,
                Programs.jars("flink", Programs.FLINK),
                "gateway",
                "--endpoint",
                JavaProcess.LOOPBACK + ":" + port);
    }

    /** Runs one statement, and returns what the client prints, which may be an {@link #ERROR}. */
    public String attempt(String statement) throws Exception {
        process.awaitOutput("its prompt", output -> output.endsWith(PROMPT));
        int start = process.output().length();
        OutputStream in = process.process().getOutputStream();
        in.write((statement.strip().replaceAll("\\s*\n\\s*", " ") + ";\n").getBytes(UTF_8));
        in.flush();
        process.awaitOutput(
                "the result of " + statement,
                output -> output.length() > start && output.endsWith(PROMPT));
        return process.output().substring(start);
    }

    /** The same for a statement that must succeed. */
    public String run(String statement) throws Exception {
        String output = attempt(statement);
        assertThat(output).as(statement).doesNotContain(ERROR);
        return output;
    }

    /** Runs statements that each end a line with a semicolon. */
    public void runScript(String script) throws Exception {
        for (String statement : STATEMENT_END.splitAsStream(script).toList()) {
            run(statement);
        }
    }

    public void set(String key, Object value) throws Exception {
        run("SET '" + key + "' = '" + value + "'");
    }

    /** Goes back to the cluster's options, in a new database. */
    public void startOver(String database) throws Exception {
        runScript("RESET;\nCREATE DATABASE %1$s;\nUSE %1$s;\n".formatted(database));
    }

    /** A query's rows, each as its values with commas between. */
    public List<String> rows(String query) throws Exception {
        return rowsIn(run(query));
    }

    public static List<String> rowsIn(String output) {
        return output.lines()
                .filter(line -> line.startsWith("| "))
                .skip(1)
                .map(line -> line.replaceAll("^\\| +| +\\|$", "").replaceAll(" +\\| +", ", "))
                .toList();
    }
}
