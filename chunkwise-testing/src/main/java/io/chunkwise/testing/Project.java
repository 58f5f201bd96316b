package io.chunkwise.testing;

import java.nio.file.Path;

import static org.assertj.core.api.Assertions.assertThat;

/** Places outside the module under test. */
public final class Project {

    /** The tag of tests that need the corpus or an outside tool, and of the docs' examples. */
    public static final String CONFORMANCE = "conformance";

    private Project() {}

    public static Path root() {
        return Path.of(System.getProperty("chunkwise.root"));
    }

    /** A folder of the conformance corpus, which must be there. */
    public static Path corpus(String folder) {
        Path path = Path.of(System.getProperty("chunkwise.corpus")).resolve(folder).normalize();
        assertThat(path).as("the corpus; set -Dchunkwise.corpus if it is elsewhere").isDirectory();
        return path;
    }
}
