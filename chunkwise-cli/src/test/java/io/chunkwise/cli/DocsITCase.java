package io.chunkwise.cli;

import io.chunkwise.testing.Command;
import io.chunkwise.testing.Project;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/** Runs what the docs and the examples tell users to run, from the top of the checkout. */
class DocsITCase {

    private static final Pattern SHELL_WORD = Pattern.compile("\"([^\"]*)\"|'([^']*)'|(\\S+)");

    @TempDir Path folder;

    static Stream<Path> pages() throws IOException {
        return Stream.concat(Stream.of(Path.of("README.md")), files("docs", ".md"))
                .filter(page -> !blocks(page, "sql").isEmpty() || !commands(page).isEmpty());
    }

    static Stream<Path> scripts() throws IOException {
        return files("examples", ".sql");
    }

    /** A page's blocks are one script. What it would write under /tmp goes to a new folder. */
    @ParameterizedTest
    @MethodSource("pages")
    void everyBlockRuns(Path page) throws IOException {
        StringBuilder printed =
                new StringBuilder(
                        Launch.script(folder, scratch(String.join("\n", blocks(page, "sql"))))
                                .output());
        for (String command : commands(page)) {
            printed.append(
                    Launch.run(
                                    SHELL_WORD
                                            .matcher(scratch(command))
                                            .results()
                                            .skip(1)
                                            .map(
                                                    word ->
                                                            word.group(
                                                                    word.group(1) != null
                                                                            ? 1
                                                                            : word.group(2) != null
                                                                                    ? 2
                                                                                    : 3))
                                            .toArray(String[]::new))
                            .output());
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
        String commands = scratch(blocks(Path.of("examples/README.md"), "sh").get(0));
        Command job = Command.run(Project.root(), Map.of(), "bash", "-ec", commands);
        assertThat(job.output()).containsPattern("hottest(:\\d+)?> 307.0\n");
    }

    private String scratch(String text) {
        return text.replace("/tmp/", folder + "/");
    }

    private static List<String> commands(Path page) {
        return blocks(page, "sh").stream()
                .flatMap(String::lines)
                .filter(line -> line.startsWith("./chunkwise "))
                .toList();
    }

    private static List<String> blocks(Path page, String language) {
        try {
            return Pattern.compile("(?s)```" + language + "\n(.*?)```")
                    .matcher(Files.readString(page))
                    .results()
                    .map(block -> block.group(1))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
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
