package io.chunkwise.cli;

import io.chunkwise.testing.Command;
import io.chunkwise.testing.Project;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

import static org.assertj.core.api.Assertions.assertThat;

/** The launcher as a new user meets it. It needs git to tell the checkout from what was built. */
@Tag(Project.CONFORMANCE)
class FreshCheckoutITCase {

    @Test
    void buildsItselfAndRunsFromAnotherFolderInAPathWithSpaces(@TempDir Path folder)
            throws Exception {
        Path checkout = Files.createDirectory(folder.resolve("my projects"));
        Command.run(
                        Project.root(),
                        Map.of("COPY", checkout.toString()),
                        "bash",
                        "-ec",
                        "git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -cT - | tar -xC \"$COPY\"")
                .output();
        Path elsewhere = Files.createDirectory(folder.resolve("some data"));
        Files.createSymbolicLink(elsewhere.resolve("cw"), checkout.resolve("chunkwise"));
        Files.move(
                checkout.resolve("examples/embeddings.zarr"), elsewhere.resolve("my vectors.zarr"));

        Command first =
                Command.run(
                        elsewhere,
                        Map.of(),
                        "./cw",
                        "query",
                        "../my projects/examples/weather.zarr",
                        "SELECT COUNT(*) AS n FROM data",
                        "--format",
                        "csv");
        assertThat(first.output()).isEqualTo("n\n5184\n");
        assertThat(first.err()).contains("Building Chunkwise");

        Command second = Command.run(elsewhere, Map.of(), "./cw", "describe", "my vectors.zarr");
        assertThat(second.output()).contains("CREATE TABLE", "some data/my vectors.zarr");
        assertThat(second.err()).isEmpty();
    }
}
