package io.chunkwise.benchmarks;

import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.util.CollectionUtil;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Times eleven everyday analyses against xarray, with each answer checked. Takes the workloads'
 * folder, a folder for the chart and, optionally, the names of the analyses to run.
 */
public final class Analyses {
    private static final String GRID = "`time` TIMESTAMP(3), lat DOUBLE, lon DOUBLE, t2m DOUBLE";

    /** xarray computes these expressions in 32 bits, where we have DOUBLE columns. */
    private static final double TOLERANCE = 1e-6;

    private Analyses() {}

    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[0]).toAbsolutePath();
        List<Xarray.Result> peers =
                Xarray.run(
                        Stream.concat(
                                        Stream.of("analyses", folder.toString()),
                                        Stream.of(args).skip(2))
                                .toArray(String[]::new));
        try (Bench bench = new Bench()) {
            TableEnvironment tables = tables(bench, folder);
            // Checking the answers also warms up the planner, which the JIT compiles only after
            // many queries.
            for (Xarray.Result peer : peers) {
                peer.requireSameAnswer(
                        CollectionUtil.iteratorToList(tables.executeSql(peer.sql()).collect()),
                        TOLERANCE);
            }
            Map<Xarray.Result, Double> ours = new LinkedHashMap<>();
            for (Xarray.Result peer : peers) {
                ours.put(peer, Bench.query(tables, peer.sql()).seconds());
            }
            double empty = bench.emptyJobSeconds();
            BarChart chart = new BarChart("Chunkwise, less an empty job", "xarray with dask");
            System.out.printf(Locale.ROOT, "An empty job takes %.2f s.%n", empty);
            System.out.println(
                    "| analysis | whole job | less an empty job | xarray | as fast as xarray |");
            ours.forEach(
                    (peer, whole) -> {
                        double net = whole - empty;
                        chart.add(peer.query(), net, peer.seconds());
                        System.out.printf(
                                Locale.ROOT,
                                "| %s | %.2f s | %.2f s | %.2f s | %.2fx |%n",
                                peer.query(),
                                whole,
                                net,
                                peer.seconds(),
                                peer.seconds() / net);
                    });
            Files.writeString(
                    Files.createDirectories(Path.of(args[1])).resolve("analyses.svg"),
                    chart.toSvg());
        }
    }

    private static TableEnvironment tables(Bench bench, Path folder) {
        TableEnvironment tables = bench.tables();
        String arrays = "'connector' = 'ndarray'";
        String csv = "'connector' = 'filesystem', 'format' = 'csv'";
        create(
                tables,
                "air",
                GRID + ", u10 DOUBLE, v10 DOUBLE, land BIGINT",
                arrays,
                folder.resolve("air.zarr"));
        create(tables, "sim", GRID, arrays, folder.resolve("sim.zarr"));
        create(
                tables,
                "stations",
                "name STRING, lat DOUBLE, lon DOUBLE",
                csv,
                folder.resolve("stations.csv"));
        create(
                tables,
                "regions",
                "name STRING, south DOUBLE, north DOUBLE, west DOUBLE, east DOUBLE",
                csv,
                folder.resolve("regions.csv"));
        return tables;
    }

    private static void create(
            TableEnvironment tables, String name, String columns, String connector, Path path) {
        tables.executeSql(
                "CREATE TABLE "
                        + name
                        + " ("
                        + columns
                        + ") WITH ("
                        + connector
                        + ", 'path' = '"
                        + EncodingUtils.escapeSingleQuotes(path.toString())
                        + "')");
    }
}
