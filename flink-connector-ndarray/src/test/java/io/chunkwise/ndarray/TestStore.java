package io.chunkwise.ndarray;

import io.chunkwise.testing.Project;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.luben.zstd.Zstd;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongToDoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Writes Zarr 2 stores of a test's own design. Real writers' files are in the resources. */
public final class TestStore {

    private static final ObjectMapper JSON = new ObjectMapper();

    private final Path root;

    public TestStore(Path root) throws IOException {
        this.root = Files.createDirectories(root);
        Files.writeString(root.resolve(".zgroup"), "{\"zarr_format\": 2}");
    }

    /** A store that a real tool wrote. */
    public static Path fixture(String name) {
        return Project.root()
                .resolve("flink-connector-ndarray/src/test/resources/zarr")
                .resolve(name);
    }

    /** The DDL of a table over a path. Options are {@code key=value}. */
    public static String table(String name, String columns, Object path, String... options) {
        return "CREATE TEMPORARY TABLE "
                + name
                + " ("
                + columns
                + ") WITH ('connector' = 'ndarray', 'path' = '"
                + path
                + "'"
                + Stream.of(options)
                        .map(option -> ", '" + option.replaceFirst("=", "' = '") + "'")
                        .collect(Collectors.joining())
                + ")";
    }

    /**
     * @param dimensions separated by spaces
     */
    public Array array(String name, String dimensions, String dtype, long... shape) {
        return new Array(root.resolve(name), dimensions, dtype, shape);
    }

    /** A one-chunk coordinate of float64 values. */
    public void coordinate(String name, long length, LongToDoubleFunction value)
            throws IOException {
        array(name, name, "<f8", length).write(index -> value.applyAsDouble(index[0]));
    }

    /** An array being described. */
    public static final class Array {
        private final Path folder;
        private final String dtype;
        private final long[] shape;
        private final Map<String, Object> metadata = new HashMap<>();
        private final Map<String, Object> attributes = new HashMap<>();
        private int[] chunks;

        private Array(Path folder, String dimensions, String dtype, long[] shape) {
            this.folder = folder;
            this.dtype = dtype;
            this.shape = shape;
            this.chunks =
                    LongStream.of(shape).mapToInt(length -> (int) Math.max(1, length)).toArray();
            metadata.putAll(
                    Map.of(
                            "zarr_format",
                            2,
                            "dtype",
                            dtype,
                            "shape",
                            shape,
                            "order",
                            "C",
                            "compressor",
                            Map.of("id", "zstd")));
            attributes.put(
                    "_ARRAY_DIMENSIONS",
                    dimensions.isEmpty() ? List.of() : List.of(dimensions.split(" ")));
        }

        public Array chunks(int... chunkShape) {
            chunks = chunkShape;
            return this;
        }

        public Array attribute(String name, Object value) {
            attributes.put(name, value);
            return this;
        }

        public Array metadata(String name, Object value) {
            metadata.put(name, value);
            return this;
        }

        /** Writes the metadata and no chunk. */
        public void declare() throws IOException {
            Files.createDirectories(folder);
            metadata.putIfAbsent("chunks", chunks);
            replace(".zattrs", JSON.writeValueAsBytes(attributes));
            replace(".zarray", JSON.writeValueAsBytes(metadata));
        }

        public void write(ToDoubleFunction<long[]> value) throws IOException {
            declare();
            long[] counts =
                    IntStream.range(0, shape.length)
                            .mapToLong(axis -> (shape[axis] + chunks[axis] - 1) / chunks[axis])
                            .toArray();
            long[] position = new long[shape.length];
            for (boolean more = LongStream.of(counts).allMatch(count -> count > 0);
                    more;
                    more = next(position, counts)) {
                String key =
                        LongStream.of(position)
                                .mapToObj(Long::toString)
                                .collect(Collectors.joining("."));
                replace(key.isEmpty() ? "0" : key, Zstd.compress(chunk(position, value), 1));
            }
        }

        /** At once, as zarr-python does, and with a time of its own however fast the test is. */
        private void replace(String name, byte[] content) throws IOException {
            Path file = folder.resolve(name);
            Path partial = Files.write(folder.resolve(name + ".partial"), content);
            if (Files.exists(file)) {
                Files.setLastModifiedTime(
                        partial,
                        FileTime.fromMillis(Files.getLastModifiedTime(file).toMillis() + 1));
            }
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        }

        private byte[] chunk(long[] position, ToDoubleFunction<long[]> value) {
            long[] lengths = IntStream.of(chunks).asLongStream().toArray();
            int cells = IntStream.of(chunks).reduce(1, Math::multiplyExact);
            ByteBuffer bytes =
                    ByteBuffer.allocate(cells * Integer.parseInt(dtype.substring(2)))
                            .order(ByteOrder.LITTLE_ENDIAN);
            long[] inChunk = new long[shape.length];
            long[] index = new long[shape.length];
            do {
                Arrays.setAll(index, axis -> position[axis] * chunks[axis] + inChunk[axis]);
                double cell = value.applyAsDouble(index);
                switch (dtype) {
                    case "<f4" -> bytes.putFloat((float) cell);
                    case "<f8" -> bytes.putDouble(cell);
                    case "<i2" -> bytes.putShort((short) cell);
                    case "<i4" -> bytes.putInt((int) cell);
                    default -> bytes.putLong((long) cell);
                }
            } while (next(inChunk, lengths));
            return bytes.array();
        }

        private static boolean next(long[] index, long[] lengths) {
            for (int axis = index.length - 1; axis >= 0; axis--) {
                if (++index[axis] < lengths[axis]) {
                    return true;
                }
                index[axis] = 0;
            }
            return false;
        }
    }
}
