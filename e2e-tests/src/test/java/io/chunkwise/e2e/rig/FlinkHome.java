package io.chunkwise.e2e.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * An installation of Flink with a stock one's libraries and memory: the planner behind its loader,
 * no Hadoop, and no task off-heap memory. Closing it kills all that was started from it.
 */
public final class FlinkHome implements AutoCloseable {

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

    private static final List<String> ADDRESSES =
            List.of(
                    "jobmanager.rpc.address",
                    "jobmanager.bind-host",
                    "taskmanager.host",
                    "taskmanager.bind-host",
                    "rest.address",
                    "rest.bind-address",
                    "sql-gateway.endpoint.rest.address",
                    "sql-gateway.endpoint.rest.bind-address");

    /** What Flink's scripts derive from the default process size of 1728m. */
    private static final Map<String, String> TASK_MANAGER_MEMORY =
            Map.ofEntries(
                    Map.entry("task.heap.size", "384m"),
                    Map.entry("task.off-heap.size", "0m"),
                    Map.entry("framework.heap.size", "128m"),
                    Map.entry("framework.off-heap.size", "128m"),
                    Map.entry("managed.size", "512m"),
                    Map.entry("network.min", "128m"),
                    Map.entry("network.max", "128m"),
                    Map.entry("jvm-metaspace.size", "256m"),
                    Map.entry("jvm-overhead.min", "192m"),
                    Map.entry("jvm-overhead.max", "192m"));

    private final Path folder;
    private final List<Path> lib = new ArrayList<>();
    private final Map<String, Object> options = new TreeMap<>();
    private final List<JavaProcess> processes = new ArrayList<>();
    private final int restPort = JavaProcess.freePort();

    /**
     * @param name of its folder in {@code target/runs}
     * @param added the jars that a user has put in {@code lib/}
     */
    public FlinkHome(String name, String flinkVersion, Path... added) throws Exception {
        this.folder = Programs.freshFolder(name);
        lib.addAll(List.of(added));
        lib.addAll(Programs.jars("flink", flinkVersion));
        ADDRESSES.forEach(address -> set(address, JavaProcess.LOOPBACK));
        TASK_MANAGER_MEMORY.forEach((part, size) -> set("taskmanager.memory." + part, size));
        set("jobmanager.rpc.port", JavaProcess.freePort());
        set("rest.port", restPort);
        set("taskmanager.numberOfTaskSlots", 2);
        set("taskmanager.cpu.cores", 2);
        set("parallelism.default", 2);
        set("execution.runtime-mode", "batch");
        set("execution.checkpointing.dir", folder.resolve("checkpoints").toUri());
        set("execution.checkpointing.savepoint-dir", folder.resolve("savepoints").toUri());
        // A dead process is noticed by the first heartbeat that cannot be sent, a slow one never.
        set("heartbeat.interval", "250ms");
        set("heartbeat.rpc-failure-threshold", 1);
        // After this time a job would fail for want of a slot, and not wait for one.
        set("resourcemanager.standalone.start-up-time", "1d");
        set("pekko.ask.timeout", "1min");
        set("web.refresh-interval", "100ms");
        set("web.exception-history-size", 1000);
        set("metrics.fetcher.update-interval", "500ms");
        set("table.dml-sync", true);
        set("table.local-time-zone", "UTC");
        set("sql-client.execution.result-mode", "tableau");
        set("sql-client.verbose", true);
    }

    /** Sets an option for the processes that start later. */
    public FlinkHome set(String key, Object value) {
        options.put(key, value);
        return this;
    }

    public FlinkHome addPlugin(Path jar) throws IOException {
        Path plugin = Files.createDirectories(folder.resolve("plugins/" + jar.getFileName()));
        Files.createSymbolicLink(plugin.resolve(jar.getFileName()), jar);
        return this;
    }

    public Path folder() {
        return folder;
    }

    /** Starts a user's program, which finds the cluster in the configuration. */
    public JavaProcess startProgram(List<Path> classPath, String mainClass, String... arguments)
            throws IOException {
        return start(
                "program",
                "WARN",
                classPath,
                Stream.concat(Stream.of(mainClass), Stream.of(arguments)).toArray(String[]::new));
    }

    public List<Path> lib() {
        return List.copyOf(lib);
    }

    @Override
    public void close() throws IOException {
        for (JavaProcess process : processes) {
            process.close();
        }
    }

    int restPort() {
        return restPort;
    }

    JavaProcess start(String role, String logLevel, List<Path> classPath, String... arguments)
            throws IOException {
        Path own = Files.createDirectories(folder.resolve(role + "-" + processes.size()));
        Files.write(
                own.resolve("config.yaml"),
                options.entrySet().stream()
                        .map(option -> option.getKey() + ": " + option.getValue())
                        .toList());
        List<String> all = new ArrayList<>(OPENS);
        all.add("-Dlog.level=" + logLevel);
        all.add("-Dlog.file=" + own.resolve("log.txt"));
        all.add(
                "-Dlog4j2.configurationFile="
                        + Programs.MODULE.resolve("src/test/resources/flink-log4j2.properties"));
        all.addAll(List.of(arguments));
        Map<String, String> environment =
                Map.of("FLINK_CONF_DIR", own.toString(), "FLINK_PLUGINS_DIR", folder + "/plugins");
        JavaProcess process = JavaProcess.start(own, classPath, environment, all);
        processes.add(process);
        return process;
    }
}
