-- Writes the folders beside it, once they are deleted: flink-sql-sorted-bucket/spark/run THIS_FILE.
-- SparkFilesTest has the same formulas. Spark's checksum files and _SUCCESS are not kept.
CREATE TEMPORARY VIEW typed AS
SELECT id AS k,
  IF(id % 5 = 0, NULL, id % 2 = 0) AS flag,
  CAST(id - 20 AS TINYINT) AS tiny,
  IF(id < 10, NULL, CAST(id * -1000 AS INT)) AS whole,
  CAST(id / 4 AS FLOAT) AS single,
  IF(id % 7 = 0, NULL, id / 8) AS real,
  IF(id % 3 = 0, NULL, CONCAT('é', id % 4)) AS word,
  CAST(CONCAT('b', id) AS BINARY) AS bytes,
  CAST(id - 20.25 AS DECIMAL(9, 2)) AS small,
  CAST(id - 20.25 AS DECIMAL(18, 2)) AS medium,
  CAST(id - 20.25 AS DECIMAL(30, 2)) AS large,
  DATE_ADD(DATE '1969-12-20', CAST(id AS INT)) AS day,
  TIMESTAMP_MICROS((id - 20) * 1000001) AS instant,
  CAST(TIMESTAMP_MICROS((id - 20) * 1000001) AS TIMESTAMP_NTZ) AS wall,
  CASE id % 4 WHEN 0 THEN NULL WHEN 1 THEN ARRAY() ELSE ARRAY(id, NULL, 7) END AS list,
  ARRAY(ARRAY(id), ARRAY(), ARRAY(id, id)) AS lists,
  IF(id % 3 = 0, NULL, MAP('a', ARRAY(id), 'b', NULL)) AS lookup,
  IF(id % 4 = 0, NULL, NAMED_STRUCT('x', IF(id % 2 = 0, NULL, id), 'y', ARRAY(NAMED_STRUCT('z', 'z')))) AS nested
FROM RANGE(0, 40, 1, 1);
CREATE TABLE snappy_v1 USING parquet OPTIONS (compression 'snappy', 'parquet.writer.version' 'v1', 'parquet.page.row.count.limit' '16', 'parquet.page.size.row.check.min' '1')
CLUSTERED BY (k) SORTED BY (k) INTO 1 BUCKETS AS SELECT * FROM typed;
CREATE TABLE gzip_v1 USING parquet OPTIONS (compression 'gzip', 'parquet.writer.version' 'v1', 'parquet.page.row.count.limit' '16', 'parquet.page.size.row.check.min' '1', 'parquet.enable.dictionary' 'false')
CLUSTERED BY (k) SORTED BY (k) INTO 1 BUCKETS AS SELECT * FROM typed;
CREATE TABLE lz4_v1 USING parquet OPTIONS (compression 'lz4', 'parquet.writer.version' 'v1', 'parquet.page.row.count.limit' '16', 'parquet.page.size.row.check.min' '1')
CLUSTERED BY (k) SORTED BY (k) INTO 1 BUCKETS AS SELECT * FROM typed;
CREATE TABLE zstd_v2 USING parquet OPTIONS (compression 'zstd', 'parquet.writer.version' 'v2', 'parquet.page.row.count.limit' '16', 'parquet.page.size.row.check.min' '1')
CLUSTERED BY (k) SORTED BY (k) INTO 1 BUCKETS AS SELECT * FROM typed;
CREATE TABLE lz4_raw_v2 USING parquet OPTIONS (compression 'lz4_raw', 'parquet.writer.version' 'v2', 'parquet.page.row.count.limit' '16', 'parquet.page.size.row.check.min' '1', 'parquet.enable.dictionary' 'false')
CLUSTERED BY (k) SORTED BY (k) INTO 1 BUCKETS AS SELECT * FROM typed;
CREATE TABLE uncompressed_v2 USING parquet OPTIONS (compression 'uncompressed', 'parquet.writer.version' 'v2', 'parquet.page.row.count.limit' '16', 'parquet.page.size.row.check.min' '1')
CLUSTERED BY (k) SORTED BY (k) INTO 1 BUCKETS AS SELECT * FROM typed;
CREATE TABLE unsorted USING parquet
CLUSTERED BY (k) INTO 4 BUCKETS AS SELECT (id * 37) % 100 AS k, id AS v FROM RANGE(0, 100, 1, 1);
CREATE TABLE orc USING orc
CLUSTERED BY (k) SORTED BY (k) INTO 1 BUCKETS AS SELECT 1L AS k;
SET spark.sql.parquet.writeLegacyFormat = true;
SET spark.sql.parquet.datetimeRebaseModeInWrite = LEGACY;
SET spark.sql.parquet.outputTimestampType = TIMESTAMP_MICROS;
CREATE TABLE legacy_format USING parquet
CLUSTERED BY (k) SORTED BY (k) INTO 1 BUCKETS AS SELECT * FROM typed;
CREATE TABLE legacy_calendar USING parquet
CLUSTERED BY (k) SORTED BY (k) INTO 1 BUCKETS AS SELECT 1L AS k, DATE '1200-01-01' AS day;
