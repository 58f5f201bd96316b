package io.chunkwise.e2e;

import io.chunkwise.testing.Eventually;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/** A JVM of its own, with its output in a file. Closing kills it. */
record JavaProcess(Process process, Path logFile) implements AutoCloseable {

    static final String LOOPBACK = "127.0.0.1";

    static JavaProcess start(
            Path logFile,
            List<Path> classPath,
            Map<String, String> environment,
            List<String> arguments)
            throws IOException {
        List<String> command =
                new ArrayList<>(
                        List.of(
                                System.getProperty("java.home") + "/bin/java",
                                "-XX:TieredStopAtLevel=1",
                                "-XX:+UseSerialGC",
                                "-cp",
                                classPath.stream()
                                        .map(Path::toString)
                                        .collect(Collectors.joining(File.pathSeparator))));
        command.addAll(arguments);
        ProcessBuilder builder =
                new ProcessBuilder(command)
                        .redirectErrorStream(true)
                        .redirectOutput(logFile.toFile());
        // No S3 client may look for settings or keys anywhere else.
        builder.environment().keySet().removeIf(name -> name.startsWith("AWS_"));
        builder.environment().put("AWS_EC2_METADATA_DISABLED", "true");
        builder.environment().putAll(environment);
        return new JavaProcess(builder.start(), logFile);
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    String log() throws IOException {
        return new String(Files.readAllBytes(logFile), UTF_8);
    }

    void awaitLog(String text) throws Exception {
        Eventually.holds(
                logFile + " says " + text,
                () -> {
                    assertThat(process.isAlive()).withFailMessage(log()).isTrue();
                    Thread.sleep(100);
                    return log().contains(text);
                });
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
