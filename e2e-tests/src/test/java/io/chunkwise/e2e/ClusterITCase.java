package io.chunkwise.e2e;

import io.chunkwise.testing.Project;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

/** The SQL jars in real processes, where class loading, shading and memory limits are real too. */
@Tag(Project.CONFORMANCE)
class ClusterITCase {

    /** Writes a grid and a bucketed table, then reads both in one query. */
    private static final String ARRAYS_AND_BUCKETS =
            """
            SET 'execution.runtime-mode' = 'batch';
            CREATE TABLE weather (`time` TIMESTAMP(3), lat DOUBLE, lon DOUBLE, t2m DOUBLE)
            WITH ('connector' = 'ndarray', 'path' = '%1$s');
            CREATE TABLE grid (`time` TIMESTAMP(3), lat DOUBLE, lon DOUBLE, t2m DOUBLE,
              PRIMARY KEY (`time`, lat, lon) NOT ENFORCED)
            WITH ('connector' = 'ndarray', 'path' = '%2$s/grid.zarr', 'sink.chunks' = '24,9,12');
            CREATE TABLE cells (k BIGINT, t2m DOUBLE) DISTRIBUTED BY HASH(k) INTO 2 BUCKETS
            WITH ('connector' = 'sorted-bucket', 'path' = '%2$s/cells');
            INSERT INTO grid SELECT * FROM weather WHERE lat >= 0;
            INSERT INTO cells SELECT CAST(lon AS BIGINT), t2m FROM weather WHERE lat = 0;
            CREATE VIEW answer AS SELECT 'pairs ' || CAST(pairs AS STRING) || ', hottest ' || CAST(hottest AS STRING) AS line
            FROM (SELECT COUNT(*) AS pairs FROM cells a JOIN cells b ON a.k = b.k), (SELECT MAX(t2m) AS hottest FROM grid);
            EXPLAIN SELECT * FROM answer;
            SELECT * FROM answer;
            """;

    private static final String LANCE =
            """
            CREATE TABLE docs (id BIGINT, emb ARRAY<DOUBLE>)
            WITH ('connector' = 'lance', 'path' = '%s/docs.lance', 'fields.emb.length' = '2' %s);
            INSERT INTO docs SELECT k, ARRAY[t2m, 1E0] FROM cells;
            SELECT 'docs ' || CAST(COUNT(*) AS STRING) || ', top ' || CAST(MAX(emb[1]) AS STRING) FROM docs;
            """;

    @TempDir Path folder;

    private static String arraysAndBuckets(Object warehouse) {
        return ARRAYS_AND_BUCKETS.formatted(
                Project.root().resolve("examples/weather.zarr"), warehouse);
    }

    /** 12 longitudes, each with 48 x 48 pairs of hours. */
    private static void assertBothConnectorsRulesApplied(String output) {
        assertThat(output)
                .contains("pairs 27648, hottest 307.0", "sorted-bucket merge of", "aggregates=[");
    }

    @Test
    void allJarsWorkTogetherInLibOnObjectStorage() throws Exception {
        List<Path> lib =
                new ArrayList<>(List.of(Programs.NDARRAY, Programs.INDEX, Programs.SORTED_BUCKET));
        lib.addAll(Programs.jars("parquet"));
        try (S3Server s3 = new S3Server(folder.resolve("s3"));
                FlinkCluster cluster = new FlinkCluster(folder.resolve("flink"), lib)) {
            cluster.withPlugin("s3-native", s3.awaitStart().flinkOptions()).start();
            String output =
                    cluster.sql(
                            arraysAndBuckets(S3Server.BUCKET)
                                    + LANCE.formatted(S3Server.BUCKET, s3.lanceOptions()));
            assertBothConnectorsRulesApplied(output);
            assertThat(output).contains("docs 576, top 307.0");
        }
    }

    @Test
    void addJarWorks() throws Exception {
        try (FlinkCluster cluster = new FlinkCluster(folder, List.of())) {
            assertBothConnectorsRulesApplied(
                    cluster.start()
                            .sql(
                                    "ADD JAR '"
                                            + Programs.NDARRAY
                                            + "';\nADD JAR '"
                                            + Programs.SORTED_BUCKET
                                            + "';\n"
                                            + arraysAndBuckets(folder)));
        }
    }
}
