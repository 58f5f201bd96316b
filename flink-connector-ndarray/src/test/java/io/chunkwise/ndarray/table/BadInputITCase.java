package io.chunkwise.ndarray.table;

import io.chunkwise.ndarray.TestStore;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.util.ExceptionUtils;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;

import static io.chunkwise.ndarray.TestStore.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Each fault gives an error that names the file and the cause. */
class BadInputITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    @TempDir Path folder;
    private TestStore store;

    @BeforeEach
    void createStore() throws IOException {
        store = new TestStore(folder);
    }

    private static void assertRefused(Path path, String columns, String cause, String... options) {
        assertThatThrownBy(
                        () ->
                                Sql.batch()
                                        .execute(table("t", columns, path, options))
                                        .rows("SELECT * FROM t"))
                .satisfies(
                        failure ->
                                assertThat(ExceptionUtils.stringifyException(failure).lines())
                                        .anySatisfy(
                                                line ->
                                                        assertThat(line)
                                                                .contains(path.toString(), cause)));
    }

    @Test
    void aWrongPathOrGroup() throws IOException {
        assertRefused(folder.resolve("absent"), "v INT", "no such file or folder");
        assertRefused(Files.createDirectory(folder.resolve("plain")), "v INT", "no Zarr store");
        assertRefused(folder, "v INT", "there is no group 'absent'", "group=absent");
        assertRefused(folder, "v INT", "does not stay inside", "group=../other");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "pakced DOUBLE | no column 'pakced'. The variables and dimensions are [code, counts,",
                "packed INT | it holds floating-point numbers. Declare it as DOUBLE",
                "model TIMESTAMP(3) | Declare it as STRING",
                "name DOUBLE | it holds strings",
                "height ARRAY<DOUBLE> | only a variable with a dimension",
                "huge BIGINT | the value 9223372036854775808 does not fit BIGINT",
                "huge DOUBLE | the value 18446744073709551615 does not fit DOUBLE",
                "`time.year` TINYINT | the value 2020 does not fit TINYINT",
                "counts DECIMAL(1, 0) | the value 10 does not fit",
                "counts INT NOT NULL | the value NULL does not fit",
                "code CHAR(2) | the value 'cde' does not fit"
            })
    void aColumnThatDoesNotFit(String column, String cause) {
        assertRefused(TestStore.fixture("conventions.zarr"), column, cause);
    }

    @Test
    void aDoubleThatAFloatWouldChange() throws IOException {
        store.coordinate("x", 1, index -> Math.PI);
        assertRefused(folder, "x FLOAT", "the value 3.141592653589793 does not fit FLOAT");
    }

    @Test
    void anUnknownCodecOrTypeStopsOnlyItsVariable() throws IOException {
        store.array("odd", "x", "<i4", 2).metadata("compressor", Map.of("id", "zfpy")).declare();
        store.array("record", "x", "|V12", 2).declare();
        store.coordinate("x", 2, index -> index);
        assertRefused(folder, "odd INT", "odd: the codec 'zfpy' is not supported");
        assertRefused(folder, "record STRING", "record: the data type '|V12' is not supported");
        assertThat(
                        Sql.batch()
                                .execute(table("t", "odd INT, x DOUBLE", folder))
                                .rows("SELECT x FROM t"))
                .hasSize(2);
    }

    @Test
    void aTruncatedChunk() throws IOException {
        store.array("v", "x", "<i4", 100).chunks(10).write(at -> at[0]);
        Files.write(
                folder.resolve("v/7"),
                Arrays.copyOf(Files.readAllBytes(folder.resolve("v/7")), 20));
        assertRefused(folder, "v INT", "v/7: chunk [7] of 'v' is truncated or corrupt");
    }

    @Test
    void absurdSizes() throws IOException {
        store.array("v", "y x", "<f8", 1 << 20, 1 << 20).declare();
        assertRefused(folder, "v DOUBLE", "larger than the limit of 1 GiB");
        store.array("v", "y x", "<f8", 10, 1 << 30).chunks(1, 10).declare();
        assertRefused(folder, "v ARRAY<DOUBLE>", "elements exceed the limit");
        store.array("v", "y x", "<f8", 1L << 40, 1L << 40).chunks(1, 1).declare();
        assertRefused(folder, "v DOUBLE", "more than the limit of 2^60 cells");
        store.array("v", "x", "<f8", 10).chunks(0).declare();
        assertRefused(folder, "v DOUBLE", "'chunks' has the invalid entry 0");
    }

    @Test
    void brokenOrEscapingMetadata() throws IOException {
        Files.writeString(
                folder.resolve(".zmetadata"),
                "{\"metadata\": {\".zgroup\": {}, \"../.zarray\": {}}}");
        assertRefused(folder, "v INT", "the name '..' does not stay inside it");
        Files.writeString(folder.resolve(".zmetadata"), "{\"metadata\": {");
        assertRefused(folder, "v INT", ".zmetadata: not valid JSON");
    }
}
