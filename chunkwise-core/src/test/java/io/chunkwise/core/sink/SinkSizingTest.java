package io.chunkwise.core.sink;

import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

import org.junit.jupiter.api.Test;

import java.util.Map;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class SinkSizingTest {

    private static final long MIB = 1 << 20;

    private static RowWidth width(String fields, Map<String, Integer> lengths) {
        ClassLoader loader = SinkSizingTest.class.getClassLoader();
        return new RowWidth(
                (RowType) LogicalTypeParser.parse("ROW<" + fields + ">", loader), lengths);
    }

    @Test
    void theSchemaFixesWhatItCanAndTheRestCountsAsWide() {
        assertThat(width("id BIGINT, v ARRAY<FLOAT>", Map.of("v", 768)).estimate())
                .isEqualTo(8 + 3072);
        assertThat(width("v ARRAY<FLOAT>, r ROW<a INT, b CHAR(2)>", Map.of()).columnEstimates())
                .containsExactly(RowWidth.UNKNOWN_BYTES, 4L, 12L);
    }

    @Test
    void rowsAreMeasuredWhereLengthsAreUnknown() {
        RowWidth width = width("id INT, s STRING, b ARRAY<BYTES>", Map.of());
        GenericArrayData blobs = new GenericArrayData(new Object[] {new byte[100], null});
        assertThat(width.measure(GenericRowData.of(1, StringData.fromString("é"), blobs)))
                .isEqualTo(4 + (4 + 2) + (4 + 104 + 4));
        assertThat(width.measure(GenericRowData.of(1, null, null))).isEqualTo(12);
    }

    @Test
    void writersAreLoweredToWhatTheBudgetCarries() {
        assertThat(new SinkSizing(1024 * MIB, 16, 0).writers("t", 64, null)).isEqualTo(64);
        SinkSizing wide = new SinkSizing(1024 * MIB, 6000, 80 * MIB);
        assertThat(wide.writers("t", 64, null)).isEqualTo(8);
        assertThat(wide.writers("t", 64, 20)).isEqualTo(20);
        assertThat(new SinkSizing(MIB, 6000, 80 * MIB).writers("t", 64, null)).isEqualTo(1);
        assertThatThrownBy(() -> wide.writers("t", 64, 0))
                .hasMessage("'sink.parallelism' must be at least 1, but is 0.");
    }

    @Test
    void aWriterTakesOnlyWhatItCanUse() {
        SinkSizing wide = new SinkSizing(1024 * MIB, 6000, 20 * MIB);
        assertThat(wide.newWriterBudget(2).size()).isEqualTo(48 * MIB);
        assertThat(SinkSizing.batchBytes(wide.newWriterBudget(2))).isEqualTo(16 * MIB);
        assertThat(wide.newWriterBudget(32).size()).isEqualTo(12 * MIB);
    }
}
