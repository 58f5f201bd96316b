package io.chunkwise.benchmarks;

import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.types.Row;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

import static java.util.Objects.requireNonNull;

/**
 * Four reductions of three grids, beside xarray and beside decoding alone, with each answer
 * checked. Takes the workloads' folder and, optionally, a file for the chart.
 */
public final class Reductions {

    private static final String EVERY_ROW = "SELECT SUM(t2m * lat + lon) FROM grid";

    private Reductions() {}

    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[0]).toAbsolutePath();
        List<Xarray.Result> peers = Xarray.run("grids", folder.toString());
        BarChart chart =
                new BarChart(
                        "Chunkwise, less an empty job",
                        "xarray with dask",
                        "reading and decompressing alone");
        try (Bench bench = new Bench()) {
            Map<Xarray.Result, Double> ours = new LinkedHashMap<>();
            Map<String, Double> floors = new HashMap<>();
            for (Xarray.Result peer : peers) {
                String path = folder.resolve(peer.data()).toString();
                ours.put(peer, time(bench, path, peer));
                if (!floors.containsKey(peer.data())) {
                    floors.put(peer.data(), DecodeFloor.seconds(path, "t2m"));
                }
            }
            double empty = bench.emptyJobSeconds();
            System.out.printf(Locale.ROOT, "An empty job takes %.2f s.%n%n", empty);
            System.out.println(
                    "| data | query | whole job | less an empty job | xarray | as fast as xarray | floor | of the floor |");
            System.out.println("|---|---|---|---|---|---|---|---|");
            ours.forEach(
                    (peer, whole) -> {
                        double net = whole - empty;
                        double floor = requireNonNull(floors.get(peer.data()));
                        chart.add(peer.data() + ", " + peer.query(), net, peer.seconds(), floor);
                        System.out.printf(
                                Locale.ROOT,
                                "| %s | %s | %.2f s | %.2f s | %.2f s | **%.2fx** | %.2f s | %.2fx |%n",
                                peer.data(),
                                peer.query(),
                                whole,
                                net,
                                peer.seconds(),
                                peer.seconds() / net,
                                floor,
                                net / floor);
                    });

            Xarray.Result first = peers.get(0);
            String near = folder.resolve(first.data()).toString();
            String far = DistantFileSystem.SCHEME + ":" + near;
            printLatency(
                    first.query(),
                    time(bench, near, first) - empty,
                    time(bench, far, first) - empty);
            printLatency(
                    "every row",
                    Bench.query(tables(bench, near), EVERY_ROW).seconds() - empty,
                    Bench.query(tables(bench, far), EVERY_ROW).seconds() - empty);
        }
        if (args.length > 1) {
            Files.writeString(Path.of(args[1]), chart.toSvg());
        }
    }

    private static double time(Bench bench, String path, Xarray.Result peer) throws Exception {
        Bench.Timed<List<Row>> ours = Bench.query(tables(bench, path), peer.sql());
        peer.requireSameAnswer(ours.result());
        return ours.seconds();
    }

    private static TableEnvironment tables(Bench bench, String path) {
        TableEnvironment tables = bench.tables();
        tables.executeSql(
                "CREATE TABLE grid (`time` TIMESTAMP(3), `time.hour` INT, lat DOUBLE, lon DOUBLE, t2m DOUBLE) WITH ('connector' = 'ndarray', 'path' = '"
                        + EncodingUtils.escapeSingleQuotes(path)
                        + "')");
        return tables;
    }

    private static void printLatency(String query, double near, double far) {
        System.out.printf(
                Locale.ROOT,
                "%s with %d ms a read: %.2f s against %.2f s, %.2fx%n",
                query,
                DistantFileSystem.LATENCY_MILLIS,
                far,
                near,
                far / near);
    }
}
