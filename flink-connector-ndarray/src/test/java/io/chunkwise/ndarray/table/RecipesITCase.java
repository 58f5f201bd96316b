package io.chunkwise.ndarray.table;

import io.chunkwise.testing.Command;
import io.chunkwise.testing.Project;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Runs each query of the recipes page, and the xarray line beside it, on data with masked cells.
 */
@Tag(Project.CONFORMANCE)
class RecipesITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    @Test
    void eachRecipeGivesTheAnswerOfXarray(@TempDir Path folder) throws Exception {
        String page = Files.readString(Project.root().resolve("docs/recipes.md"));
        String store = folder.resolve("weather.zarr").toString();
        List<String> command =
                new ArrayList<>(
                        List.of(
                                "/usr/bin/python3",
                                "flink-connector-ndarray/src/test/resources/recipes/answers.py",
                                store));
        command.addAll(matches("(?m)^`(t2m.*)`$", page));
        Iterator<String> answers =
                Command.run(Project.root(), Map.of(), command.toArray(String[]::new))
                        .output()
                        .lines()
                        .iterator();
        Sql sql = Sql.batch().set("parallelism.default", "1");
        int checked = 0;

        for (String statement :
                matches(
                        "(?ms)^((?:CREATE|SELECT) .*?);$",
                        page.replace("examples/weather.zarr", store))) {
            if (statement.startsWith("CREATE")) {
                sql.execute(statement);
                continue;
            }
            double[] expected =
                    Stream.of(answers.next().split(" ")).mapToDouble(Double::parseDouble).toArray();
            List<Row> rows =
                    sql.rows(statement).stream().sorted(RecipesITCase::compareKeys).toList();
            assertThat(rows).as(statement).hasSize(expected.length);
            for (int i = 0; i < expected.length; i++) {
                Double value = rows.get(i).getFieldAs(rows.get(i).getArity() - 1);
                assertThat(value == null ? Double.NaN : value)
                        .as("%s of %s", rows.get(i), statement)
                        .isCloseTo(expected[i], Offset.offset(1e-9));
            }
            checked++;
        }
        assertThat(checked).isEqualTo(5);
    }

    private static List<String> matches(String regex, String page) {
        return Pattern.compile(regex).matcher(page).results().map(match -> match.group(1)).toList();
    }

    private static int compareKeys(Row one, Row other) {
        int order = 0;
        for (int key = 0; order == 0 && key < one.getArity() - 1; key++) {
            order = one.<Comparable<Object>>getFieldAs(key).compareTo(other.getField(key));
        }
        return order;
    }
}
