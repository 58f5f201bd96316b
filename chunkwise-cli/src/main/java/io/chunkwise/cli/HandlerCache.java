package io.chunkwise.cli;

import org.codehaus.commons.compiler.CompileException;
import org.codehaus.commons.compiler.CompilerFactoryFactory;
import org.codehaus.commons.compiler.Cookable;
import org.codehaus.commons.compiler.ErrorHandler;
import org.codehaus.commons.compiler.ISimpleCompiler;
import org.codehaus.commons.compiler.WarningHandler;
import org.codehaus.commons.compiler.util.reflect.ByteArrayClassLoader;
import org.codehaus.janino.CompilerFactory;
import org.codehaus.janino.SimpleCompiler;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

/**
 * Keeps Calcite's metadata handlers between runs. Calcite generates and compiles a dozen of them
 * for the first query of each process, and they are the same for every query.
 *
 * <p>The launcher's script names the folder, and empties it after each build.
 */
public final class HandlerCache extends CompilerFactory {

    private static final Logger LOG = LoggerFactory.getLogger(HandlerCache.class);

    private static final Pattern HANDLER =
            Pattern.compile(
                    "(?m)^package ([\\w.]+);\\s+public final class (GeneratedMetadata_\\w+)");

    private static final String FOLDER_PROPERTY = "chunkwise.handlers";

    /**
     * Makes this Calcite's compiler, if a folder is named. Janino keeps the first factory that a
     * resource names to it. The resource is not in our jar, because a planner with a class loader
     * of its own would find it there, but not this class.
     */
    static void install() throws Exception {
        if (System.getProperty(FOLDER_PROPERTY) == null) {
            return;
        }
        byte[] resource = ("compilerFactory=" + HandlerCache.class.getName()).getBytes(UTF_8);
        CompilerFactoryFactory.getDefaultCompilerFactory(
                new ClassLoader(HandlerCache.class.getClassLoader()) {
                    @Override
                    public InputStream getResourceAsStream(String name) {
                        return new ByteArrayInputStream(resource);
                    }
                });
    }

    @Override
    public ISimpleCompiler newSimpleCompiler() {
        return new CachingCompiler(Path.of(System.getProperty(FOLDER_PROPERTY)));
    }

    static final class CachingCompiler extends Cookable implements ISimpleCompiler {

        private final SimpleCompiler janino = new SimpleCompiler();
        private final Path folder;

        private @Nullable ClassLoader parent;
        private @Nullable Map<String, byte[]> cached;

        CachingCompiler(Path folder) {
            this.folder = folder;
        }

        @Override
        public void cook(@Nullable String fileName, Reader reader)
                throws CompileException, IOException {
            StringWriter text = new StringWriter();
            reader.transferTo(text);
            String source = text.toString();
            Matcher handler = HANDLER.matcher(source);
            if (!handler.find()) {
                janino.cook(fileName, source);
                return;
            }
            String name = handler.group(1) + "." + handler.group(2);
            Path file = folder.resolve(UUID.nameUUIDFromBytes(source.getBytes(UTF_8)) + ".class");
            if (Files.isReadable(file)) {
                cached = Map.of(name, Files.readAllBytes(file));
                return;
            }
            janino.cook(fileName, source);
            Map<String, byte[]> classes = janino.getBytecodes();
            if (classes.keySet().equals(Set.of(name))) {
                store(file, requireNonNull(classes.get(name)));
            }
        }

        private static void store(Path file, byte[] bytecode) {
            Path draft = file.resolveSibling(UUID.randomUUID() + ".draft");
            try {
                // Synced, so that a crash of the machine cannot leave half a class under its name.
                Files.write(
                        draft, bytecode, StandardOpenOption.CREATE_NEW, StandardOpenOption.SYNC);
                Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            } catch (IOException e) {
                LOG.debug("{} cannot be written, so the next run compiles it again.", file, e);
            }
        }

        @Override
        public ClassLoader getClassLoader() {
            return cached == null
                    ? janino.getClassLoader()
                    : new ByteArrayClassLoader(cached, parent);
        }

        @Override
        public Map<String, byte[]> getBytecodes() {
            return cached == null ? janino.getBytecodes() : cached;
        }

        @Override
        public void setParentClassLoader(@Nullable ClassLoader loader) {
            parent = loader;
            janino.setParentClassLoader(loader);
        }

        @Override
        public void setDebuggingInformation(boolean source, boolean lines, boolean variables) {
            janino.setDebuggingInformation(source, lines, variables);
        }

        @Override
        public void setSourceVersion(int version) {
            janino.setSourceVersion(version);
        }

        @Override
        public void setTargetVersion(int version) {
            janino.setTargetVersion(version);
        }

        @Override
        public void setCompileErrorHandler(@Nullable ErrorHandler handler) {
            janino.setCompileErrorHandler(handler);
        }

        @Override
        public void setWarningHandler(@Nullable WarningHandler handler) {
            janino.setWarningHandler(handler);
        }
    }
}
