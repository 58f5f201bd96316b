package io.chunkwise.bucket.table;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.TestTable;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.table.api.PlanReference;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class CompiledPlanITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    /** Has each kind of step, and a filter. */
    private static final String INSERT =
            "INSERT INTO target SELECT a.k, COUNT(*) FROM a JOIN b ON a.k = b.k AND b.v > 6 AND a.v <= b.v GROUP BY a.k";

    /** That statement as version 1 compiled it, for tables in {@code /sample}. Never edit it. */
    private static final Path SAMPLE = Path.of("src/test/resources/plans/version-1.json");

    @TempDir Path folder;

    private final Sql sql = Sql.batch().set("parallelism.default", "2");

    private BucketTable a;

    @BeforeEach
    void createTables() throws IOException {
        a = TestTable.longs(folder.resolve("a"), 4).build();
        BucketTable b = TestTable.longs(folder.resolve("b"), 2).build();
        TestTable.append(a, TestTable.rows(10, v -> v));
        TestTable.append(b, TestTable.rows(10, v -> v / 2));
        sql.execute(TestTable.ddl("a", a))
                .execute(TestTable.ddl("b", b, "'scan.parallelism' = '3'"))
                .execute(
                        TestTable.ddl(
                                "target", TestTable.longs(folder.resolve("target"), 1).build()));
    }

    @Test
    void aPlanRunsInAnotherSessionOnTheFilesOfThen() throws Exception {
        String plan = sql.tables().compilePlanSql(INSERT).asJsonString();
        TestTable.append(a, TestTable.rows(1, v -> 4L));

        assertThat(plan).contains("sorted-bucket merge");
        assertThat(execute(plan)).containsExactlyInAnyOrder(Row.of(3L, 1L), Row.of(4L, 4L));
    }

    @Test
    void aPlanOfVersionOneStillRuns() throws Exception {
        String plan = Files.readString(SAMPLE);
        String scan = new ObjectMapper().readTree(plan).findValue("scan").asText();
        String bytes = new String(Base64.getUrlDecoder().decode(scan), ISO_8859_1);
        for (String table : List.of("/a", "/b")) {
            bytes = bytes.replace(serialized("/sample" + table), serialized(folder + table));
        }
        String moved = Base64.getUrlEncoder().encodeToString(bytes.getBytes(ISO_8859_1));

        assertThat(execute(plan.replace("/sample/", folder + "/").replace(scan, moved)))
                .containsExactlyInAnyOrder(Row.of(3L, 1L), Row.of(4L, 2L));
    }

    @Test
    void aNewerPlanIsRefused() throws IOException {
        String plan =
                Files.readString(SAMPLE).replace("\"version\" : \"1\"", "\"version\" : \"2\"");

        assertThatThrownBy(() -> execute(plan))
                .rootCause()
                .hasMessageContainingAll("has version 2", "versions up to 1");
    }

    @Test
    void aDeclaredTableCannotBringAPlansCode() throws IOException {
        String scan = new ObjectMapper().readTree(SAMPLE.toFile()).findValue("scan").asText();
        sql.execute(
                "CREATE TEMPORARY TABLE own (k BIGINT, n BIGINT) WITH ('connector' = 'sorted-bucket-merge', 'version' = '1', 'scan' = '"
                        + scan
                        + "')");

        assertThatThrownBy(() -> sql.explain("SELECT * FROM own"))
                .rootCause()
                .hasMessageContaining("only for compiled plans");
    }

    private List<Row> execute(String plan) throws Exception {
        Sql.batch().tables().executePlan(PlanReference.fromJsonString(plan)).await();
        return sql.rows("SELECT * FROM target");
    }

    /** Java's serialization writes a string's length before it, in two bytes. */
    private static String serialized(String text) {
        return "" + (char) (text.length() >> 8) + (char) (text.length() & 0xff) + text;
    }
}
