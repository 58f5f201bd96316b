package io.chunkwise.cli;

import org.codehaus.commons.compiler.ISimpleCompiler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

import static org.assertj.core.api.Assertions.assertThat;

class HandlerCacheTest {

    private static final String HANDLER = "GeneratedMetadata_Size";

    @TempDir Path folder;

    /** Compiles a class that prints a text, and returns what it prints. */
    private static String compile(Path cache, String name, String text) throws Exception {
        ISimpleCompiler compiler = new HandlerCache.CachingCompiler(cache);
        compiler.setParentClassLoader(HandlerCacheTest.class.getClassLoader());
        compiler.cook(
                "package p;\npublic final class %s { public String toString() { return \"%s\"; } }"
                        .formatted(name, text));
        return compiler.getClassLoader()
                .loadClass("p." + name)
                .getConstructor()
                .newInstance()
                .toString();
    }

    private static Path onlyFile(Path cache) {
        assertThat(cache.toFile().list()).hasSize(1);
        return cache.toFile().listFiles()[0].toPath();
    }

    @Test
    void theSameSourceIsTakenFromTheFolderAndAnotherIsCompiled(@TempDir Path other)
            throws Exception {
        assertThat(compile(folder, HANDLER, "first")).isEqualTo("first");
        compile(other, HANDLER, "planted");
        Files.copy(onlyFile(other), onlyFile(folder), StandardCopyOption.REPLACE_EXISTING);

        assertThat(compile(folder, HANDLER, "first")).isEqualTo("planted");
        assertThat(compile(folder, HANDLER, "second")).isEqualTo("second");
    }

    @Test
    void codeOfAQueryIsNotKept() throws Exception {
        assertThat(compile(folder, "Reducer", "secret")).isEqualTo("secret");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aFolderThatCannotBeWrittenOnlyCostsTime() throws Exception {
        assertThat(compile(folder.resolve("missing"), HANDLER, "first")).isEqualTo("first");
    }
}
