package io.chunkwise.benchmarks;

import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.types.Row;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * A mean over thousands of small files. Takes the workloads' folders at scale 1 and at scale 10.
 */
public final class ManyFiles {

    private ManyFiles() {}

    public static void main(String[] args) throws Exception {
        Xarray.Result peer = Xarray.run("profiles", args[0]).get(0);
        Xarray.Result largeAnswer = Xarray.run("profiles-answer", args[1]).get(0);
        try (Bench bench = new Bench()) {
            // The larger workload goes first, so that the smaller one is not slowed by a colder
            // JVM.
            double large = time(bench, args[1], largeAnswer);
            double small = time(bench, args[0], peer);
            double empty = bench.emptyJobSeconds();
            System.out.printf(
                    Locale.ROOT,
                    "empty job %.2f s; scale 1: %.2f s, xarray %.2f s, %.1fx as fast; scale 10: %.2f s, %.1fx the time (ratios less the empty job)%n",
                    empty,
                    small,
                    peer.seconds(),
                    peer.seconds() / (small - empty),
                    large,
                    (large - empty) / (small - empty));
        }
    }

    private static double time(Bench bench, String folder, Xarray.Result expected)
            throws Exception {
        TableEnvironment tables = bench.tables();
        tables.executeSql(
                "CREATE TABLE profiles (temp DOUBLE) WITH ('connector' = 'ndarray', 'path' = '"
                        + EncodingUtils.escapeSingleQuotes(Path.of(folder, "profiles").toString())
                        + "')");
        Bench.Timed<List<Row>> ours = Bench.query(tables, expected.sql());
        expected.requireSameAnswer(ours.result());
        return ours.seconds();
    }
}
