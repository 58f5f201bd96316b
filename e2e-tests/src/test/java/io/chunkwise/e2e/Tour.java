package io.chunkwise.e2e;

import io.chunkwise.e2e.rig.SqlClient;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * A short use of each connector that needs no other: its sink, its source, its native code and its
 * planner rules. The answers follow from the statements by hand.
 */
final class Tour {

    /** Shows in a plan where ndarray's rule has applied. */
    static final String PUSHED_AGGREGATES = "aggregates=[";

    static final String MERGED_BUCKETS = "sorted-bucket merge of";

    /** Four rows, in which k is 1, 1, 2 and 3. */
    private static final String ROWS =
            "SELECT * FROM (VALUES (1, 1, 10), (2, 1, 20), (3, 2, 30), (4, 3, 40)) AS r (id, k, v)";

    static final String ARRAYS_QUERY = "SELECT COUNT(v), SUM(v) FROM grid WHERE id > 1";
    static final String BUCKETS_QUERY =
            "SELECT k, SUM(a.v + b.v) AS total FROM bucketed a JOIN bucketed b USING (k) GROUP BY k";

    private Tour() {}

    /** Leaves the table {@code grid}, and returns the plan of its query. */
    static String arrays(SqlClient sql, Object warehouse) throws Exception {
        sql.runScript(
                """
                CREATE TABLE grid (id BIGINT, v BIGINT, PRIMARY KEY (id) NOT ENFORCED)
                WITH ('connector' = 'ndarray', 'path' = '%s/grid.zarr', 'sink.chunks' = '2');
                INSERT INTO grid SELECT id, v FROM (%s);
                """
                        .formatted(warehouse, ROWS));
        assertThat(sql.rows(ARRAYS_QUERY)).containsExactly("3, 90");
        return sql.run("EXPLAIN " + ARRAYS_QUERY);
    }

    /** Leaves the table {@code bucketed}, and returns the plan of its query. */
    static String buckets(SqlClient sql, Object warehouse) throws Exception {
        sql.runScript(
                """
                CREATE TABLE bucketed (id BIGINT, k BIGINT, v BIGINT) DISTRIBUTED BY HASH(k) INTO 2 BUCKETS
                WITH ('connector' = 'sorted-bucket', 'path' = '%s/buckets');
                INSERT INTO bucketed %s;
                """
                        .formatted(warehouse, ROWS));
        assertThat(sql.rows(BUCKETS_QUERY)).containsExactlyInAnyOrder("1, 120", "2, 60", "3, 80");
        return sql.run("EXPLAIN " + BUCKETS_QUERY);
    }

    /** One query over the tables that those two leave. Returns its plan. */
    static String arraysWithBuckets(SqlClient sql) throws Exception {
        String query =
                "SELECT * FROM (%s), (SELECT MAX(total) FROM (%s))"
                        .formatted(ARRAYS_QUERY, BUCKETS_QUERY);
        assertThat(sql.rows(query)).containsExactly("3, 90, 120");
        return sql.run("EXPLAIN " + query);
    }

    /**
     * Leaves the table {@code docs}.
     *
     * @param options more of the table's, each after a comma
     */
    static void lance(SqlClient sql, Object warehouse, String options) throws Exception {
        sql.runScript(
                """
                CREATE TABLE docs (id BIGINT, k BIGINT, emb ARRAY<DOUBLE>)
                WITH ('connector' = 'lance', 'path' = '%s/docs.lance', 'fields.emb.length' = '2',
                  'index.columns' = 'k' %s);
                INSERT INTO docs SELECT id, k, ARRAY[v, 1E0] FROM (%s);
                """
                        .formatted(warehouse, options, ROWS));
        assertThat(
                        sql.rows(
                                """
                                SELECT p.id, d.emb[1] FROM (SELECT id, PROCTIME() AS proc FROM docs) p
                                JOIN docs FOR SYSTEM_TIME AS OF p.proc d ON p.id = d.k
                                """))
                .containsExactlyInAnyOrder("1, 10.0", "1, 20.0", "2, 30.0", "3, 40.0");
    }
}
