package io.chunkwise.cli;

import io.chunkwise.bucket.table.SortedBucketTableFactory;
import io.chunkwise.index.table.LanceOptions;
import io.chunkwise.index.table.LanceTableFactory;
import io.chunkwise.ndarray.sink.table.NdArraySinkOptions;
import io.chunkwise.ndarray.sink.table.NdArrayTableSinkFactory;
import io.chunkwise.ndarray.table.NdArrayTableFactory;
import io.chunkwise.testing.Project;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.factories.Factory;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/** Each connector's table of options says what its factory takes, no more and no less. */
class OptionDocsTest {

    private static final String HEADER = "| option | required | default | type | meaning |";

    /**
     * @param prefixes of the options that users name themselves, which a factory does not list
     */
    private record Page(String name, Factory factory, List<String> prefixes) {
        List<ConfigOption<?>> options() {
            return Stream.concat(
                            factory.requiredOptions().stream(), factory.optionalOptions().stream())
                    .toList();
        }

        @Override
        public String toString() {
            return name;
        }
    }

    /** A row of the table. */
    private record Documented(
            String key, String required, String fallback, String type, String meaning) {
        static Documented of(String line) {
            List<String> cells =
                    Stream.of(line.split("\\|"))
                            .skip(1)
                            .map(cell -> cell.replace("`", "").strip())
                            .toList();
            return new Documented(
                    cells.get(0), cells.get(1), cells.get(2), cells.get(3), cells.get(4));
        }

        boolean isFamily() {
            return key.contains("*") || key.contains("<");
        }

        boolean covers(String option) {
            return isFamily() ? option.startsWith(key.split("[*<]", -1)[0]) : option.equals(key);
        }
    }

    static Stream<Page> pages() {
        return Stream.of(
                new Page("ndarray.md", new NdArrayTableFactory(), List.of()),
                new Page(
                        "writing-zarr.md",
                        new NdArrayTableSinkFactory(),
                        List.of(
                                NdArraySinkOptions.FIELDS_PREFIX,
                                NdArraySinkOptions.ATTRIBUTE_PREFIX)),
                new Page(
                        "lance.md",
                        new LanceTableFactory(),
                        List.of(LanceOptions.STORAGE_PREFIX, NdArraySinkOptions.FIELDS_PREFIX)),
                new Page("sorted-bucket.md", new SortedBucketTableFactory(), List.of()));
    }

    private static List<Documented> rows(Page page) throws IOException {
        return Files.readAllLines(Project.root().resolve("docs").resolve(page.name())).stream()
                .dropWhile(line -> !line.equals(HEADER))
                .skip(2)
                .takeWhile(line -> line.startsWith("|"))
                .map(Documented::of)
                .toList();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyOptionIsDocumented(Page page) throws IOException {
        List<Documented> rows = rows(page);
        assertThat(
                        Stream.concat(
                                page.options().stream().map(ConfigOption::key),
                                page.prefixes().stream()))
                .filteredOn(
                        key ->
                                rows.stream()
                                        .noneMatch(
                                                row ->
                                                        row.covers(key)
                                                                || (key.endsWith(".")
                                                                        && row.key()
                                                                                .startsWith(key))))
                .as("options that the page lacks")
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyDocumentedOptionExistsAsDescribed(Page page) throws IOException {
        assertThat(rows(page))
                .isNotEmpty()
                .allSatisfy(
                        row -> {
                            assertThat(row.meaning()).isNotEmpty();
                            Optional<ConfigOption<?>> option =
                                    page.options().stream()
                                            .filter(known -> row.covers(known.key()))
                                            .findFirst();
                            if (row.isFamily()) {
                                assertThat(
                                                option.isPresent()
                                                        || page.prefixes().stream()
                                                                .anyMatch(row.key()::startsWith))
                                        .as("%s exists", row.key())
                                        .isTrue();
                            } else {
                                assertAgree(
                                        row,
                                        option.orElseThrow(
                                                () ->
                                                        new AssertionError(
                                                                "There is no option " + row.key())),
                                        page.factory());
                            }
                        });
    }

    private static void assertAgree(Documented row, ConfigOption<?> option, Factory factory) {
        Class<?> type = typeOf(option);
        assertThat(row.required())
                .isEqualTo(factory.requiredOptions().contains(option) ? "yes" : "no");
        assertThat(row.type()).isEqualTo(type.isEnum() ? "Enum" : type.getSimpleName());
        if (option.hasDefaultValue() && !option.defaultValue().equals("")) {
            assertThat(Configuration.fromMap(Map.of(row.key(), row.fallback())).get(option))
                    .isEqualTo(option.defaultValue());
        } else {
            assertThat(row.fallback())
                    .as("the default of %s, which has none", row.key())
                    .doesNotMatch("\\d.*|true|false");
        }
    }

    /** Flink keeps an option's type to itself. */
    private static Class<?> typeOf(ConfigOption<?> option) {
        try {
            Method getter = ConfigOption.class.getDeclaredMethod("getClazz");
            getter.setAccessible(true);
            return (Class<?>) getter.invoke(option);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("ConfigOption has changed.", e);
        }
    }
}
