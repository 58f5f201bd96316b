import io.chunkwise.ndarray.source.NdArraySource;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;

/** Prints the highest temperature in the synthetic weather store. */
public class HottestCell {

    public static void main(String[] args) throws Exception {
        NdArraySource source =
                NdArraySource.builder()
                        .setPath("examples/weather.zarr")
                        .addColumn("t2m", DataTypes.DOUBLE())
                        .build();

        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.setRuntimeMode(RuntimeExecutionMode.BATCH);
        env.fromSource(source, WatermarkStrategy.noWatermarks(), "weather")
                .map(cell -> cell.getDouble(0), Types.DOUBLE)
                .keyBy(kelvin -> true, Types.BOOLEAN)
                .reduce(Math::max)
                .print("hottest");
        env.execute();
    }
}
