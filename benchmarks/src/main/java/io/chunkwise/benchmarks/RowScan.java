package io.chunkwise.benchmarks;

import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.types.Row;
import org.apache.flink.util.FileUtils;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * A sum that needs every row, over a Zarr grid and over the same rows in Parquet. Takes the folder
 * that holds {@code grid-lz4.zarr}.
 */
public final class RowScan {

    private static final String COLUMNS = " (lat DOUBLE, lon DOUBLE, t2m DOUBLE) ";
    private static final String SUM = "SELECT SUM(t2m * lat + lon) FROM ";

    private RowScan() {}

    public static void main(String[] args) throws Exception {
        Path parquet = Files.createTempDirectory("row-scan");
        try (Bench bench = new Bench()) {
            TableEnvironment tables = bench.tables();
            tables.executeSql(
                    "CREATE TABLE zarr"
                            + COLUMNS
                            + "WITH ('connector' = 'ndarray', 'scan.push-down' = 'false', 'path' = '"
                            + EncodingUtils.escapeSingleQuotes(args[0])
                            + "/grid-lz4.zarr')");
            tables.executeSql(
                    "CREATE TABLE parquet"
                            + COLUMNS
                            + "WITH ('connector' = 'filesystem', 'format' = '"
                            + FlinkParquetFactory.IDENTIFIER
                            + "', 'path' = '"
                            + parquet
                            + "')");
            tables.executeSql("INSERT INTO parquet SELECT * FROM zarr").await();

            Bench.Timed<List<Row>> ours = Bench.query(tables, SUM + "zarr");
            Bench.Timed<List<Row>> peer = Bench.query(tables, SUM + "parquet");
            double empty = bench.emptyJobSeconds();
            double sum = ours.result().get(0).getFieldAs(0);
            Bench.requireClose("The sum", sum, peer.result().get(0).<Double>getFieldAs(0));
            System.out.printf(
                    Locale.ROOT,
                    "sum %.9e, empty job %.2f s, Zarr %.2f s, Parquet %.2f s: %.2fx as fast, less the empty job%n",
                    sum,
                    empty,
                    ours.seconds(),
                    peer.seconds(),
                    (peer.seconds() - empty) / (ours.seconds() - empty));
        } finally {
            FileUtils.deleteDirectory(parquet.toFile());
        }
    }
}
