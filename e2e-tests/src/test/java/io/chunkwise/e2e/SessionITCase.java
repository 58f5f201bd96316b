package io.chunkwise.e2e;

import io.chunkwise.e2e.rig.FlinkCluster;
import io.chunkwise.e2e.rig.FlinkHome;
import io.chunkwise.e2e.rig.Holdings;
import io.chunkwise.e2e.rig.JavaProcess;
import io.chunkwise.e2e.rig.Programs;
import io.chunkwise.e2e.rig.SqlClient;
import io.chunkwise.testing.Eventually;
import io.chunkwise.testing.Project;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.ArrayList;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

/** One stock TaskManager of four slots, with Lance's jar in lib/ and the others from ADD JAR. */
@Tag(Project.CONFORMANCE)
class SessionITCase {

    /** Of five jobs each. Whatever one of those leaks is then held this many times. */
    private static final int ROUNDS = 4;

    /** Between them they run each source and sink. */
    private static final List<String> STATEMENTS =
            List.of(
                    "INSERT OVERWRITE grid SELECT id, v FROM bucketed",
                    "INSERT OVERWRITE bucketed SELECT k, k, total FROM ("
                            + Tour.BUCKETS_QUERY
                            + ")",
                    "INSERT INTO docs SELECT id, id, ARRAY[v, 1E0] FROM grid",
                    "SELECT d.id FROM (SELECT id, PROCTIME() AS proc FROM docs) p JOIN docs FOR SYSTEM_TIME AS OF p.proc d ON p.id = d.k");

    private static final String FAILING =
            "INSERT INTO bucketed SELECT id, id, v / (id - id) FROM grid";

    private static FlinkHome home;
    private static FlinkCluster cluster;
    private static SqlClient sql;

    @BeforeAll
    static void startAndTour() throws Exception {
        home =
                new FlinkHome("session", Programs.FLINK, Programs.INDEX)
                        .set("taskmanager.numberOfTaskSlots", 4);
        cluster = new FlinkCluster(home, 1);
        sql = new SqlClient(home);
        cluster.awaitTaskManagers();

        Tour.lance(sql, home.folder(), "");
        sql.run("ADD JAR '" + Programs.NDARRAY + "'");
        sql.run("ADD JAR '" + Programs.SORTED_BUCKET + "'");
        assertThat(Tour.arrays(sql, home.folder())).contains(Tour.PUSHED_AGGREGATES);
        assertThat(Tour.buckets(sql, home.folder())).contains(Tour.MERGED_BUCKETS);
    }

    @AfterAll
    static void stop() throws Exception {
        home.close();
    }

    @Test
    void twentyJobsLeakNoThreadsFilesOrClassLoaders() throws Exception {
        List<Holdings> before = new ArrayList<>();
        for (JavaProcess process : cluster.processes()) {
            before.add(Holdings.of(process));
        }

        for (int round = 0; round < ROUNDS; round++) {
            for (String statement : STATEMENTS) {
                sql.run(statement);
            }
            assertThat(sql.attempt(FAILING)).contains(SqlClient.ERROR, "by zero");
        }

        for (Holdings held : before) {
            // Flink lets go of a job some time after its end.
            Eventually.passes(
                    FlinkCluster.PAUSE,
                    () ->
                            assertThat(held.growth())
                                    .allSatisfy(
                                            (kind, more) ->
                                                    assertThat(more).as(kind).isLessThan(ROUNDS)));
        }
    }

    /** 400 MB of rows: more than the task heap, and than the limit on direct memory. */
    @Test
    void fourLanceWritersFitWithDefaultOptions() throws Exception {
        sql.runScript(
                """
                CREATE TABLE ids (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',
                  'number-of-rows' = '4000',
                  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '4000');
                CREATE TABLE wide (id BIGINT, body STRING)
                WITH ('connector' = 'lance', 'path' = '%s/wide.lance');
                SET 'parallelism.default' = '4';
                INSERT INTO wide SELECT id, REPEAT(UUID(), 2800) FROM ids;
                """
                        .formatted(home.folder()));
        List<String> writers = cluster.lastJob().taskManagers("Writer");
        List<String> written = sql.rows("SELECT COUNT(*), SUM(id) FROM wide");
        sql.run("RESET 'parallelism.default'");

        assertThat(writers).containsExactly("tm1", "tm1", "tm1", "tm1");
        assertThat(written).containsExactly("4000, 8002000");
    }
}
