package io.chunkwise.e2e;

import io.chunkwise.e2e.rig.SqlClient;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

/** Made-up NetCDF files. Each has the next readings, by {@code id}, with a level of twice that. */
final class Readings {

    static final int PER_FILE = 50;

    private static final int DIMENSIONS = 10;
    private static final int VARIABLES = 11;
    private static final int INT = 4;

    private Readings() {}

    /** A file in the classic format. */
    static byte[] file(int number) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.write(header(header(0).length));
        for (int factor = 1; factor <= 2; factor++) {
            for (int i = 0; i < PER_FILE; i++) {
                out.writeInt(factor * (number * PER_FILE + i));
            }
        }
        return bytes.toByteArray();
    }

    /** The tables or views have a right {@code id} and {@code level} for each reading, once. */
    static void assertEachOnce(SqlClient sql, long rows, List<String> tables) throws Exception {
        String summary =
                """
                SELECT source, COUNT(*), COUNT(DISTINCT id), MIN(id), MAX(id),
                  COUNT(*) FILTER (WHERE level = 2 * id)
                FROM (%s) GROUP BY source
                """;
        List<String> selects =
                tables.stream()
                        .map("SELECT CAST('%1$s' AS STRING) source, id, level FROM %1$s"::formatted)
                        .toList();
        String once = "%1$d, %1$d, 0, %2$d, %1$d".formatted(rows, rows - 1);
        assertThat(sql.rows(summary.formatted(String.join(" UNION ALL ", selects))))
                .containsExactlyInAnyOrderElementsOf(
                        tables.stream().map(table -> table + ", " + once).toList());
    }

    private static byte[] header(int dataOffset) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        int variableBytes = PER_FILE * Integer.BYTES;
        out.writeBytes("CDF\1");
        writeInts(out, /* records */ 0, DIMENSIONS, 1);
        writeName(out, "id");
        writeInts(out, PER_FILE, /* no attributes */ 0, 0, VARIABLES, 2);
        int offset = dataOffset;
        for (String variable : new String[] {"id", "level"}) {
            writeName(out, variable);
            writeInts(out, /* one dimension, the first */ 1, 0, /* no attributes */ 0, 0);
            writeInts(out, INT, variableBytes, offset);
            offset += variableBytes;
        }
        return bytes.toByteArray();
    }

    private static void writeName(DataOutputStream out, String name) throws IOException {
        out.writeInt(name.length());
        out.writeBytes(name);
        out.write(new byte[-name.length() & 3]);
    }

    private static void writeInts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeInt(value);
        }
    }
}
