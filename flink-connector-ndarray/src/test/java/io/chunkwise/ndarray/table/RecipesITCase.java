package io.chunkwise.ndarray.table;

import java.nio.file.Path;
import org.assertj.core.data.Offset;

/** Runs each query of the recipes page, and the xarray line beside it, on data with masked cells. */
@Tag(Project.CONFORMANCE)
class RecipesITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    @Test
    void eachRecipeGivesTheAnswerOfXarray(@TempDir Path folder) throws Exception {
        String page = Files.readString(Project.root().resolve("docs/recipes.md"));
        String store = folder.resolve("weather.zarr").toString();
        List<String> command =
                new ArrayList<>(List.of("/usr/bin/python3", "flink-connector-ndarray/src/test/resources/recipes/answers.py", store));
        command.addAll(matches("(?m)^`(t2m.*)`$", page));
        Iterator<String> answers = Command.run(Project.root(), Map.of(), command.toArray(String[]::new)).output().lines().iterator();
        Sql sql = Sql.batch().set("parallelism.default", "1");
        int checked = 0;

        for (String statement : matches("(?ms)^((?:CREATE|SELECT) .*?);$", page.replace("examples/weather.zarr", store))) {
            if (statement.startsWith("CREATE")) {
                sql.execute(statement);
                continue;
            }
            double[] expected = Stream.of(answers.next().split(" ")).mapToDouble(Double::parseDouble).toArray();
            List<Row> rows = sql.rows(statement).stream().sorted(RecipesITCase::compareKeys).toList();
            assertThat(rows).as(statement).hasSize(expected.length);
            for (int i = 0; i < expected.length; i++) {
                Double value = rows.get(i).getFieldAs(rows.get(i).getArity() - 1);
                assertThat(value == null ? Double.NaN : value).as("%s of %s", rows.get(i), statement).isCloseTo(expected[i], Offset.offset(1e-9));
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
