package io.chunkwise.e2e;

import io.chunkwise.e2e.rig.Job;
import io.chunkwise.e2e.rig.Programs;
import io.chunkwise.e2e.rig.SqlClient;
import io.chunkwise.testing.Project;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

import java.nio.file.Path;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

/** The whole product, through a dead TaskManager and a change of parallelism. */
@Tag(Project.CONFORMANCE)
@ExtendWith(FullCluster.Resolver.class)
class PipelineITCase {

    private static final String RESULT =
            """
            CREATE TABLE joined (id BIGINT, level BIGINT, PRIMARY KEY (id) NOT ENFORCED)
            WITH ('connector' = 'ndarray', 'path' = '%s/joined.zarr', 'sink.chunks' = '1000');
            CREATE VIEW paired AS SELECT a.id, b.level, PROCTIME() AS proc
            FROM in_buckets a JOIN in_buckets b ON a.id = b.id;
            """;

    private static final String JOIN =
            """
            INSERT INTO joined SELECT p.id, (p.level + d.level) / 2
            FROM paired p JOIN in_lance FOR SYSTEM_TIME AS OF p.proc d ON p.id = d.id
            """;

    @Test
    void everyRowIsThereOnce(FullCluster shared) throws Exception {
        SqlClient sql = shared.session("pipeline");
        Path folder = Programs.freshFolder("pipeline");
        Pipeline pipeline = new Pipeline(shared.cluster(), sql, folder);

        Job first = pipeline.start(2);
        pipeline.feedThroughCheckpoints(first, 3);
        pipeline.kill(first.taskManagers("Committer").get(0), first);
        pipeline.feedThroughCheckpoints(first, 1);
        shared.cluster().awaitTaskManagers();
        Job second = pipeline.resume(first, 3);
        pipeline.finish(second);

        Pipeline.assertOnlyKillsFailed(first);
        assertThat(first.restores()).isPositive();
        assertThat(second.failures()).isEmpty();
        assertThat(second.restores()).isOne();
        assertThat(second.taskManagers("Source")).hasSize(3);
        assertThat(pipeline.hasIndex()).isTrue();

        sql.runScript(RESULT.formatted(folder));
        assertThat(sql.run("EXPLAIN " + JOIN)).contains("sorted-bucket merge of", "LookupJoin");
        sql.run(JOIN);
        pipeline.assertEveryRowOnce(List.of("in_lance", "in_buckets", "in_zarr", "joined"));
    }

    /**
     * Flink takes plain SQL's operator ids from the chains, which a sink with fewer writers cuts.
     */
    @Test
    void aCompiledPlanResumesPastTheWritersThatTheBudgetsCarry(FullCluster shared)
            throws Exception {
        SqlClient sql = shared.session("planned");
        Pipeline pipeline = new Pipeline(shared.cluster(), sql, Programs.freshFolder("planned"));
        for (String sink : Pipeline.SINKS) {
            sql.run("ALTER TABLE " + sink + " SET ('sink.memory-budget' = '16mb')");
        }
        pipeline.compilePlan();

        Job first = pipeline.start(1);
        pipeline.feedThroughCheckpoints(first, 3);
        Job second = pipeline.resume(first, 2);
        pipeline.finish(second);

        assertThat(second.restores()).isOne();
        assertThat(second.taskManagers("Source")).hasSize(2);
        assertThat(second.taskManagers("Writer")).hasSameSizeAs(Pipeline.SINKS);
        pipeline.assertEveryRowOnce(Pipeline.SINKS);
    }
}
