package io.chunkwise.e2e;

import io.chunkwise.testing.Command;
import io.chunkwise.testing.Project;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/** The jars of the programs that the tests start. */
final class Programs {

    private static final String FLINK = "2.3.0";

    static final Path NDARRAY = sqlJar("flink-connector-ndarray");
    static final Path INDEX = sqlJar("flink-connector-index");
    static final Path SORTED_BUCKET = sqlJar("flink-sql-sorted-bucket");

    private static final Path MODULE = Project.root().resolve("e2e-tests");

    private Programs() {}

    /** The jars of a profile in {@code programs/pom.xml}. */
    static synchronized List<Path> jars(String profile) throws IOException, InterruptedException {
        Path list = MODULE.resolve("target/" + profile + "-" + FLINK + ".class-path");
        if (!Files.exists(list)) {
            Command maven =
                    Command.run(
                            MODULE.resolve("programs"),
                            Map.of(),
                            "mvn",
                            "-B",
                            "-q",
                            "-P" + profile,
                            "-Dflink.version=" + FLINK,
                            "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
                            "-Dmdep.outputFile=" + list);
            assertThat(maven.exitCode()).as(maven.out()).isZero();
        }
        return Stream.of(Files.readString(list).split(File.pathSeparator)).map(Path::of).toList();
    }

    private static Path sqlJar(String module) {
        return Project.root().resolve(module + "/target/" + module + "-0.1.0-sql.jar");
    }
}
