package io.chunkwise.cli;

import io.chunkwise.testing.Command;
import io.chunkwise.testing.Project;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/** Runs what the docs and the examples tell users to run, from the top of the checkout. */
@Tag(Project.CONFORMANCE)
class DocsITCase {

    @TempDir Path folder;

    static Stream<Path> pages() throws IOException {
        return Stream.concat(Stream.of(Path.of("README.md")), files("docs", ".md"))
                .filter(page -> DocPage.read(page, page).hasCode());
    }

    static Stream<Path> scripts() throws IOException {
        return files("examples", ".sql");
    }

    /** A page's blocks are one script. What it would write under /tmp goes to a new folder. */
    @ParameterizedTest
    @MethodSource("pages")
    void everyBlockRuns(Path page) throws IOException {
        DocPage code = DocPage.read(page, folder);
        StringBuilder printed =
                new StringBuilder(
                        Launch.script(folder, String.join("\n", code.blocks("sql"))).output());
        for (List<String> command : code.commands()) {
            printed.append(Launch.run(command.toArray(String[]::new)).output());
        }

        assertThat(printed.toString().lines()).hasSizeGreaterThan(1);
    }

    @ParameterizedTest
    @MethodSource("scripts")
    void everyScriptPrintsWhatItsCommentPromises(Path script) throws IOException {
        String text = Files.readString(script);
        String promised =
                text.substring(text.indexOf("-- Prints:\n"))
                        .lines()
                        .skip(1)
                        .map(line -> line.substring("-- ".length()) + "\n")
                        .collect(Collectors.joining());
        assertThat(Launch.script(folder, scratch(text)).output()).isEqualTo(promised);
    }

    @Test
    void theDataStreamJobRuns() throws Exception {
        String commands = DocPage.read(Path.of("examples/README.md"), folder).blocks("sh").get(0);
        Command job = Command.run(Project.root(), Map.of(), "bash", "-ec", commands);
        assertThat(job.output()).containsPattern("hottest(:\\d+)?> 307.0\n");
    }

    private String scratch(String text) {
        return text.replace("/tmp/", folder + "/");
    }

    private static Stream<Path> files(String folder, String ending) throws IOException {
        try (Stream<Path> files = Files.list(Path.of(folder))) {
            return files
                    .filter(file -> file.toString().endsWith(ending))
                    .sorted()
                    .toList()
                    .stream();
        }
    }
}
