import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.sink.SortedBucketSink;
import io.chunkwise.bucket.source.SortedBucketSource;
import io.chunkwise.index.sink.LanceSink;
import io.chunkwise.index.source.LanceSource;
import io.chunkwise.ndarray.source.NdArraySource;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;

/** Copies a NetCDF file to a bucketed table and to Lance, and prints the sum of each copy. */
public class CopyReadings {

    /** Takes the file, and a folder for the copies. */
    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env =
                StreamExecutionEnvironment.getExecutionEnvironment(
                        GlobalConfiguration.loadConfiguration());
        BucketTable buckets =
                BucketTable.builder()
                        .setPath(args[1] + "/buckets")
                        .addColumn("id", DataTypes.BIGINT())
                        .addColumn("level", DataTypes.BIGINT())
                        .setBuckets(2, "id")
                        .build();
        String lance = args[1] + "/readings.lance";

        DataStream<RowData> readings =
                read(
                        env,
                        NdArraySource.builder()
                                .setPath(args[0])
                                .addColumn("id", DataTypes.BIGINT())
                                .addColumn("level", DataTypes.BIGINT())
                                .build());
        readings.sinkTo(SortedBucketSink.appendTo(buckets));
        LanceSink.forRowData(buckets.columns()).setPath(lance).build().addTo(readings);
        env.execute("Copy");

        printSum("buckets", read(env, SortedBucketSource.of(buckets)));
        printSum("lance", read(env, LanceSource.builder().setPath(lance).build()));
        env.execute("Sum");
    }

    private static DataStream<RowData> read(
            StreamExecutionEnvironment env, Source<RowData, ?, ?> source) {
        return env.fromSource(source, WatermarkStrategy.noWatermarks(), "readings");
    }

    private static void printSum(String name, DataStream<RowData> rows) {
        rows.map(row -> row.getLong(1), Types.LONG)
                .keyBy(level -> true, Types.BOOLEAN)
                .reduce(Long::sum)
                .print(name)
                .setParallelism(1);
    }
}
