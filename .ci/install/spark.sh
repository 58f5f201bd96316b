# Spark, which must read our bucketed tables.
flink-sql-sorted-bucket/spark/run
