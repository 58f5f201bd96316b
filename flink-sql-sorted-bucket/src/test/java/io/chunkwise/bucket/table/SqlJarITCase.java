package io.chunkwise.bucket.table;

import io.chunkwise.testing.Command;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/** The shaded jar, through ADD JAR, in a JVM that has only what a stock Flink has. */
class SqlJarITCase {

    @Test
    void itWritesAndJoinsWithoutHadoop(@TempDir Path folder) throws Exception {
        String flink =
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                        .filter(
                                entry ->
                                        entry.endsWith("test-classes")
                                                || !entry.matches(
                                                        ".*(/target/|parquet|aircompressor|/jts|fasterxml|zstd-jni).*"))
                        .collect(Collectors.joining(File.pathSeparator));
        Path jar;
        try (Stream<Path> built = Files.list(Path.of("target"))) {
            jar =
                    built.filter(file -> file.toString().endsWith("-sql.jar"))
                            .findFirst()
                            .orElseThrow();
        }

        String output =
                Command.run(
                                folder,
                                Map.of(),
                                System.getProperty("java.home") + "/bin/java",
                                "-XX:TieredStopAtLevel=1",
                                "--add-opens=java.base/java.util=ALL-UNNAMED",
                                "-cp",
                                flink,
                                Client.class.getName(),
                                jar.toAbsolutePath().toString())
                        .output();

        assertThat(flink).doesNotContain("hadoop-client", "planner_2.12");
        assertThat(output).contains("sorted-bucket merge of", "[+I[1, 4], +I[2, 1]]");
        try (JarFile content = new JarFile(jar.toFile())) {
            assertThat(
                            content.stream()
                                    .map(JarEntry::getName)
                                    .filter(name -> name.endsWith(".class")))
                    .allMatch(
                            name ->
                                    name.startsWith("io/chunkwise/")
                                            || name.startsWith("com/github/luben/"));
        }
    }

    /** Runs in the other JVM. */
    public static final class Client {
        private Client() {}

        public static void main(String[] args) throws Exception {
            Configuration configuration =
                    new Configuration()
                            .set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.BATCH)
                            .set(CoreOptions.DEFAULT_PARALLELISM, 1);
            Stream.of(
                            RestOptions.ADDRESS,
                            RestOptions.BIND_ADDRESS,
                            JobManagerOptions.BIND_HOST,
                            TaskManagerOptions.BIND_HOST)
                    .forEach(host -> configuration.set(host, "127.0.0.1"));
            TableEnvironment tables = TableEnvironment.create(configuration);
            tables.executeSql("ADD JAR '" + args[0] + "'");
            tables.executeSql(
                    "CREATE TABLE t (k INT, s STRING) DISTRIBUTED BY HASH(k) INTO 2 BUCKETS WITH ('connector' = 'sorted-bucket', 'path' = 't')");
            tables.executeSql("INSERT INTO t VALUES (1, 'a'), (1, 'b'), (2, 'c')").await();
            String query =
                    "SELECT k, COUNT(COALESCE(a.s, b.s)) FROM t a JOIN t b USING (k) GROUP BY k";
            System.out.println(tables.explainSql(query));
            System.out.println(
                    CollectionUtil.iteratorToList(tables.executeSql(query).collect()).stream()
                            .map(Row::toString)
                            .sorted()
                            .toList());
        }
    }
}
