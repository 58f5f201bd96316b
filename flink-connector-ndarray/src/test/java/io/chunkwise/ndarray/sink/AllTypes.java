package io.chunkwise.ndarray.sink;

import io.chunkwise.testing.Sql;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

import static io.chunkwise.ndarray.TestStore.table;

/** A table of every type, with extremes and NULLs, written in every layout by one job. */
final class AllTypes {

    static final String COLUMNS =
            """
            k STRING NOT NULL, flag BOOLEAN, i8 TINYINT, i16 SMALLINT, i32 INT, i64 BIGINT, u64 DECIMAL(20, 0),
            f32 FLOAT, f64 DOUBLE, `text: é` STRING, `day` DATE, ts0 TIMESTAMP(0), ts3 TIMESTAMP_LTZ(3), ts6 TIMESTAMP(6),
            vec ARRAY<FLOAT>, words ARRAY<STRING>, sure BOOLEAN NOT NULL
            """;

    /** The keys sort as the rows stand only by code point. */
    static final String ROWS =
            """
            SELECT k, flag, CAST(i8 AS TINYINT), CAST(i16 AS SMALLINT), CAST(i32 AS INT), CAST(i64 AS BIGINT), CAST(u64 AS DECIMAL(20, 0)),
              CAST(f32 AS FLOAT), CAST(f64 AS DOUBLE), s, CAST(d AS DATE), CAST(t0 AS TIMESTAMP(0)), CAST(t3 AS TIMESTAMP_LTZ(3)),
              CAST(t6 AS TIMESTAMP(6)), CAST(vec AS ARRAY<FLOAT>), CAST(words AS ARRAY<STRING>), sure
            FROM (VALUES
              ('', TRUE, '127', '32767', '-2147483648', '9007199254740992', '10000000000000000000', '1.5', '1e300', '', '2024-02-29',
               '1969-12-31 23:59:59', '2024-06-01 12:00:00.123', '2024-06-01 12:00:00.123456', ARRAY['1', '-2.5'], ARRAY['a', ''], TRUE),
              ('\uff21', CAST(NULL AS BOOLEAN), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING),
               CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING),
               CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING),
               CAST(NULL AS ARRAY<STRING>), CAST(NULL AS ARRAY<STRING>), FALSE),
              ('\ud83c\udf0d', FALSE, '-127', '0', '7', '-5', '0', '-0.25', '-Infinity', 'grüße', '1900-01-01',
               '2100-01-01 00:00:00', '1960-01-01 00:00:00.001', '1969-12-31 23:59:59.999999', ARRAY[CAST(NULL AS STRING), '3'], ARRAY['b', CAST(NULL AS STRING)], TRUE)
            ) AS t (k, flag, i8, i16, i32, i64, u64, f32, f64, s, d, t0, t3, t6, vec, words, sure)
            """;

    static final List<String> STORES =
            List.of("grid2", "grid3", "grid3sharded", "rows2", "rows3", "rows3sharded");

    private AllTypes() {}

    /** Writes each of {@link #STORES}, as a table of that name. */
    static Sql write(Path folder) {
        Sql sql =
                Sql.batch()
                        .set("parallelism.default", "1")
                        .execute(
                                "CREATE TEMPORARY VIEW given (c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16) AS "
                                        + ROWS);
        StringBuilder inserts = new StringBuilder();
        for (String store : STORES) {
            List<String> options =
                    new ArrayList<>(
                            List.of(
                                    "fields.vec.length=2",
                                    "fields.words.length=2",
                                    "fields.i32.fill-value=-1",
                                    "fields.f32.attr.units=°C",
                                    "attr.title=all types",
                                    "sink.zarr-version=" + store.charAt(4)));
            options.addAll(
                    store.endsWith("sharded")
                            ? List.of("sink.chunks=1", "sink.shards=2")
                            : List.of("sink.chunks=2"));
            sql.execute(
                    table(
                            store,
                            COLUMNS
                                    + (store.startsWith("grid")
                                            ? ", PRIMARY KEY (k) NOT ENFORCED"
                                            : ""),
                            folder.resolve(store),
                            options.toArray(String[]::new)));
            inserts.append(
                    "INSERT INTO "
                            + store
                            + " SELECT * FROM given ORDER BY c0 <> '', c1 IS NOT NULL LIMIT 3;");
        }
        return sql.execute("EXECUTE STATEMENT SET BEGIN " + inserts + " END");
    }
}
