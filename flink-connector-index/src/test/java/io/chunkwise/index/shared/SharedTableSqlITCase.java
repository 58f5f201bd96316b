package io.chunkwise.index.shared;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.row.ArrowTypes;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.Dataset;
import org.lance.ipc.Query;
import org.lance.ipc.ScanOptions;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** SQL on tables with what only other writers make: vectors, JSON and odd floats. */
class SharedTableSqlITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    @TempDir Path folder;

    private final Sql sql = Sql.batch().set("parallelism.default", "1");

    @BeforeEach
    void useCatalog() {
        sql.execute("CREATE CATALOG lake WITH ('type' = 'lance', 'root' = '" + folder + "')")
                .execute("USE CATALOG lake");
    }

    @Test
    void aCopyOfAVectorColumnKeepsItsLength() {
        new OtherWriter(table("docs"))
                .create("2.1", /* stableRowIds= */ false)
                .append(Doc.range(0, 10));

        sql.execute("CREATE TABLE few AS SELECT id, tags, v FROM docs WHERE id > 6");
        sql.execute("CREATE TABLE longer AS SELECT ARRAY_CONCAT(v, v) AS v FROM docs");
        sql.execute(
                "CREATE TABLE default_catalog.default_database.plain WITH ('connector' = 'lance', 'path' = '"
                        + table("plain").path()
                        + "') AS SELECT * FROM docs");

        assertThat(ArrowTypes.lengthsOf(table("few").get(Dataset::getSchema)))
                .isEqualTo(Doc.LENGTHS);
        assertThat(ArrowTypes.lengthsOf(table("plain").get(Dataset::getSchema)))
                .isEqualTo(Doc.LENGTHS);
        assertThat(ArrowTypes.lengthsOf(table("longer").get(Dataset::getSchema))).isEmpty();
        Query nearest =
                new Query.Builder().setColumn("v").setKey(new float[] {0, 1}).setK(1).build();
        assertThat(table("few").ids(new ScanOptions.Builder().nearest(nearest)))
                .containsExactly(7L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPushedComparisonKeepsANegativeNaNIfFlinkDoes(boolean indexed) {
        double[] values = {
            Double.longBitsToDouble(0xFFF8_0000_0000_0000L),
            Double.NaN,
            Double.NEGATIVE_INFINITY,
            0.05,
            2
        };
        LanceJudge lance =
                table("t")
                        .create(
                                "2.1",
                                LanceJudge.idField(),
                                Field.nullable(
                                        "d",
                                        new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE)),
                                Field.nullable(
                                        "f",
                                        new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE)))
                        .append(
                                values.length,
                                batch -> {
                                    for (int row = 0; row < values.length; row++) {
                                        ((BigIntVector) batch.getVector("id")).set(row, row);
                                        ((Float8Vector) batch.getVector("d")).set(row, values[row]);
                                        ((Float4Vector) batch.getVector("f"))
                                                .set(row, (float) values[row]);
                                    }
                                });
        if (indexed) {
            lance.createBTree("d").createBTree("f");
        }

        assertThat(
                        sql.rows(
                                "SELECT 'd', id FROM t WHERE d > 0.1 UNION ALL SELECT 'f', id FROM t WHERE f >= 0.5"))
                .contains(Row.of("d", 0L))
                .containsExactlyInAnyOrderElementsOf(
                        sql.rows("SELECT id, d > 0.1, f >= 0.5 FROM t").stream()
                                .flatMap(
                                        row ->
                                                Stream.of(1, 2)
                                                        .filter(
                                                                field ->
                                                                        row.<Boolean>getFieldAs(
                                                                                field))
                                                        .map(
                                                                field ->
                                                                        Row.of(
                                                                                field == 1
                                                                                        ? "d"
                                                                                        : "f",
                                                                                row.getField(0))))
                                .toList());
    }

    @Test
    void aJsonColumnIsFilteredAsTextLeftOutByAWriterAndCompacted() {
        FieldType json =
                new FieldType(
                        true,
                        new ArrowType.Utf8(),
                        null,
                        Map.of("ARROW:extension:name", "arrow.json"));
        LanceJudge lance = table("t");
        try (VectorSchemaRoot batch =
                VectorSchemaRoot.create(
                        new Schema(List.of(LanceJudge.idField(), new Field("j", json, null))),
                        LanceJudge.ALLOCATOR)) {
            for (int row = 0; row < 2; row++) {
                ((BigIntVector) batch.getVector("id")).setSafe(row, row);
                ((VarCharVector) batch.getVector("j"))
                        .setSafe(row, ("{\"a\":" + row + "}").getBytes(UTF_8));
            }
            batch.setRowCount(2);
            LanceJudge.withStream(
                    batch,
                    stream ->
                            Dataset.write()
                                    .allocator(LanceJudge.ALLOCATOR)
                                    .uri(lance.path())
                                    .stream(stream)
                                    .execute()
                                    .close());
        }
        sql.execute(
                "CREATE TEMPORARY TABLE ids (id BIGINT) WITH ('connector' = 'lance', 'path' = '"
                        + lance.path()
                        + "')");

        sql.execute("INSERT INTO ids VALUES (2)");
        assertThat(sql.row("CALL sys.compact('" + lance.path() + "')"))
                .isEqualTo(Row.of("compacted 2 fragments of 3 rows"));

        assertThat(sql.rows("SELECT id FROM t WHERE j = '{\"a\":1}' OR j IS NULL"))
                .containsExactlyInAnyOrder(Row.of(1L), Row.of(2L));
        sql.execute("INSERT INTO t VALUES (3, '{\"a\": 3}')");
        assertThat(lance.ids(new ScanOptions.Builder().filter("json_get_int(j, 'a') > 0")))
                .containsExactly(1L, 3L);
        assertThatThrownBy(() -> sql.execute("CALL sys.rebuild_index('" + lance.path() + "', 'j')"))
                .hasStackTraceContaining("cannot be a key");
    }

    @Test
    void anIndexIsBuiltUnderSpeculativeExecution() {
        LanceJudge lance = table("t").create("2.1", LanceJudge.idField()).appendIds(0, 100);
        sql.set("parallelism.default", "2").set("execution.batch.speculative.enabled", "true");

        assertThat(sql.row("CALL sys.rebuild_index('" + lance.path() + "', 'id')"))
                .isEqualTo(Row.of("id_idx: indexed 100 rows"));
    }

    private LanceJudge table(String name) {
        return new LanceJudge(folder.resolve(name + ".lance"));
    }
}
