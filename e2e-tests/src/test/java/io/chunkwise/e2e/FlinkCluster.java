package io.chunkwise.e2e;

import io.chunkwise.testing.Project;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * A JobManager and two TaskManagers as separate processes, with a stock Flink's libraries and
 * memory: the planner behind its loader, no Hadoop, and no task off-heap memory.
 */
final class FlinkCluster implements AutoCloseable {

    private static final List<String> OPENS =
            Stream.of(
                            "lang",
                            "net",
                            "io",
                            "nio",
                            "text",
                            "time",
                            "util",
                            "util.concurrent",
                            "util.concurrent.atomic",
                            "util.concurrent.locks")
                    .map(name -> "--add-opens=java.base/java." + name + "=ALL-UNNAMED")
                    .toList();

    private final Path home;

    private final List<Path> lib = new ArrayList<>();

    private final List<JavaProcess> processes = new ArrayList<>();
    private final Map<String, Object> options = new TreeMap<>();

    FlinkCluster(Path home, List<Path> extraJars) throws Exception {
        this.home = Files.createDirectories(home);

        lib.addAll(extraJars);
        lib.addAll(Programs.jars("flink"));
        for (String address :
                List.of(
                        "jobmanager.rpc.address",
                        "jobmanager.bind-host",
                        "taskmanager.host",
                        "taskmanager.bind-host",
                        "rest.address",
                        "rest.bind-address",
                        "sql-gateway.endpoint.rest.address",
                        "sql-gateway.endpoint.rest.bind-address")) {
            options.put(address, JavaProcess.LOOPBACK);
        }
        options.putAll(
                Map.of(
                        "jobmanager.rpc.port",
                        JavaProcess.freePort(),
                        "rest.port",
                        JavaProcess.freePort(),
                        "io.tmp.dirs",
                        home,
                        "taskmanager.numberOfTaskSlots",
                        2,
                        "taskmanager.cpu.cores",
                        2,
                        "parallelism.default",
                        2,
                        "heartbeat.interval",
                        "1s",
                        "table.dml-sync",
                        true,
                        "sql-client.execution.result-mode",
                        "tableau",
                        "table.local-time-zone",
                        "UTC"));
        // What Flink's scripts derive from the default process size of 1728m.
        Map.of(
                        "task.heap.size",
                        "384m",
                        "task.off-heap.size",
                        "0m",
                        "framework.heap.size",
                        "128m",
                        "framework.off-heap.size",
                        "128m",
                        "managed.size",
                        "512m",
                        "network.min",
                        "128m",
                        "network.max",
                        "128m",
                        "jvm-metaspace.size",
                        "256m",
                        "jvm-overhead.min",
                        "192m",
                        "jvm-overhead.max",
                        "192m")
                .forEach((part, size) -> options.put("taskmanager.memory." + part, size));
    }

    /** Installs a file system plugin. Call it before {@link #start}. */
    FlinkCluster withPlugin(String profile, Map<String, String> pluginOptions) throws Exception {
        for (Path jar : Programs.jars(profile)) {
            Files.copy(
                    jar,
                    Files.createDirectories(home.resolve("plugins/" + profile))
                            .resolve(jar.getFileName()));
        }
        options.putAll(pluginOptions);
        return this;
    }

    FlinkCluster start() throws Exception {
        Files.write(
                home.resolve("config.yaml"),
                options.entrySet().stream()
                        .map(option -> option.getKey() + ": " + option.getValue())
                        .toList());
        java(
                        "jobmanager",
                        lib,
                        "INFO",
                        "-Xmx1g",
                        "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint",
                        "--configDir",
                        home.toString())
                .awaitLog("Starting the resource manager");
        startTaskManager();
        startTaskManager();
        return this;
    }

    /** Runs a script in Flink's SQL client, and returns what it prints. */
    String sql(String script) throws Exception {
        String output = sqlOutput(script);
        // The client exits with 0 even when a statement fails.
        assertThat(output).doesNotContain("[ERROR]");
        return output;
    }

    private String sqlOutput(String script) throws Exception {
        Path file = Files.writeString(Files.createTempFile(home, "script", ".sql"), script);
        List<Path> classPath =
                Stream.concat(lib.stream(), Programs.jars("sql-client").stream()).toList();
        JavaProcess client =
                java(
                        "client",
                        classPath,
                        "OFF",
                        "org.apache.flink.table.client.SqlClient",
                        "embedded",
                        "-Dsql-client.verbose=true",
                        "-hist",
                        home + "/history",
                        "-f",
                        file.toString());
        int exitCode = client.process().waitFor();
        assertThat(exitCode).withFailMessage(client.log()).isZero();
        return client.log();
    }

    @Override
    public void close() {
        processes.forEach(JavaProcess::close);
    }

    private void startTaskManager() throws IOException {
        java(
                "taskmanager",
                lib,
                "INFO",
                "-Xmx512m",
                "-XX:MaxDirectMemorySize=256m",
                "-XX:MaxMetaspaceSize=256m",
                "org.apache.flink.runtime.taskexecutor.TaskManagerRunner",
                "--configDir",
                home.toString());
    }

    private JavaProcess java(
            String name, List<Path> classPath, String logLevel, String... arguments)
            throws IOException {
        List<String> all = new ArrayList<>(OPENS);
        all.add("-Djava.io.tmpdir=" + home);
        all.add(
                "-Dlog4j2.configurationFile="
                        + Project.root().resolve("chunkwise-cli/conf/log4j2.properties"));
        all.addAll(List.of(arguments));
        Map<String, String> environment =
                Map.of(
                        "FLINK_CONF_DIR",
                        home.toString(),
                        "FLINK_PLUGINS_DIR",
                        home + "/plugins",
                        "CHUNKWISE_LOG",
                        logLevel);
        JavaProcess process =
                JavaProcess.start(
                        home.resolve(name + "-" + processes.size() + ".log"),
                        classPath,
                        environment,
                        all);
        processes.add(process);
        return process;
    }
}
