package io.chunkwise.cli.netcdf;

import io.chunkwise.cli.dataset.OutputDataset;
import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.ndarray.crs.GridMapping;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;

/** The header of a NetCDF-3 file, and with it the place of each variable. */
final class NetcdfHeader {

    private static final int DIMENSION_LIST_TAG = 10;
    private static final int VARIABLE_LIST_TAG = 11;
    private static final int ATTRIBUTE_LIST_TAG = 12;
    private static final int ALIGNMENT = 4;

    /**
     * The types in the order of their codes, which start at 1. Only CDF-5 has the types after the
     * sixth.
     */
    private static final List<String> TYPES =
            List.of(
                    "int8", "char[1]", "int16", "int32", "float32", "float64", "uint8", "uint16",
                    "uint32", "int64", "uint64");

    private static final int CLASSIC_TYPES = 6;

    /** The most bytes that CDF-1 and CDF-2 allow in a variable. */
    private static final long LARGEST_CLASSIC_VARIABLE = (1L << 32) - ALIGNMENT;

    private static final Pattern UNFIT_IN_NAME =
            Pattern.compile("^[\\p{ASCII}&&\\W]|[/\\p{Cntrl}]| $|^$");

    private final List<OutputVariable> variables;
    private final List<Dimension> dimensions;
    private final Map<String, AttributeValue> globalAttributes;
    private final List<Map<String, AttributeValue>> attributes = new ArrayList<>();
    private final long[] offsets;
    private final int version;

    /**
     * @param dataset a dataset whose variables {@link ClassicTypes} has converted
     * @throws IOException if NetCDF-3 cannot hold the dataset. The message gives only the reason,
     *     and the caller adds the path.
     */
    NetcdfHeader(OutputDataset dataset) throws IOException {
        this.variables = dataset.variables();
        this.dimensions = dataset.dimensions();
        this.globalAttributes = encode(dataset.attributes(), null);
        for (OutputVariable variable : variables) {
            attributes.add(encode(variable.attributes(), variable.type()));
        }
        requireWritable();
        this.offsets = new long[variables.size() + 1];
        this.version =
                needsCdf5()
                        ? 5
                        : variables.stream().mapToLong(OutputVariable::bytes).sum()
                                        < Integer.MAX_VALUE - Limits.MAX_METADATA_BYTES
                                ? 1
                                : 2;
        long offset = toBytes().length;
        for (int i = 0; i < variables.size(); i++) {
            offsets[i] = offset;
            offset += padded(variables.get(i).bytes());
        }
        offsets[variables.size()] = offset;
        // A variable without cells has the unlimited dimension, and NetCDF puts those last.
        for (int i = 0; i < variables.size(); i++) {
            if (variables.get(i).bytes() == 0) {
                offsets[i] = offset;
                offset += statedSize(variables.get(i));
            }
        }
    }

    /** Where a variable's cells start. */
    long offset(int variable) {
        return offsets[variable];
    }

    long fileLength() {
        return offsets[variables.size()];
    }

    byte[] toBytes() throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(1 << 12);
        out.write(new byte[] {'C', 'D', 'F', (byte) version});
        writeCount(out, 0);
        startList(out, DIMENSION_LIST_TAG, dimensions.size());
        Set<String> names = new HashSet<>();
        for (Dimension dimension : dimensions) {
            // Arrays of a Zarr store may give one name several lengths.
            writeName(
                    out,
                    names.add(dimension.name())
                            ? dimension.name()
                            : dimension.name() + "_" + dimension.length());
            writeCount(out, dimension.length());
        }
        write(out, globalAttributes);
        startList(out, VARIABLE_LIST_TAG, variables.size());
        for (int i = 0; i < variables.size(); i++) {
            OutputVariable variable = variables.get(i);
            writeName(out, variable.name());
            writeCount(out, variable.dimensions().size());
            for (Dimension dimension : variable.dimensions()) {
                writeCount(out, dimensions.indexOf(dimension));
            }
            write(out, attributes.get(i));
            out.writeInt(code(variable.type()));
            writeCount(out, statedSize(variable));
            if (version == 1) {
                out.writeInt((int) offsets[i]);
            } else {
                out.writeLong(offsets[i]);
            }
        }
        return out.getCopyOfBuffer();
    }

    private boolean needsCdf5() {
        return Stream.concat(
                                variables.stream().map(OutputVariable::type),
                                Stream.concat(Stream.of(globalAttributes), attributes.stream())
                                        .flatMap(own -> own.values().stream())
                                        .map(AttributeValue::type))
                        .anyMatch(type -> code(type) > CLASSIC_TYPES)
                || variables.stream()
                        .anyMatch(variable -> variable.bytes() > LARGEST_CLASSIC_VARIABLE)
                || dimensions.stream()
                        .anyMatch(dimension -> dimension.length() > Integer.MAX_VALUE - ALIGNMENT);
    }

    private void requireWritable() throws IOException {
        for (String name :
                Stream.concat(
                                variables.stream().map(OutputVariable::name),
                                dimensions.stream().map(Dimension::name))
                        .toList()) {
            if (UNFIT_IN_NAME.matcher(name).find()) {
                throw new IOException("NetCDF does not allow the name '" + name + "'");
            }
        }
        // A length of 0 marks the one unlimited dimension, which must come first.
        List<Dimension> empty =
                dimensions.stream().filter(dimension -> dimension.length() == 0).toList();
        if (empty.size() > 1
                || variables.stream()
                        .anyMatch(
                                variable ->
                                        variable.dimensions().stream()
                                                .skip(1)
                                                .anyMatch(empty::contains))) {
            throw new IOException("NetCDF-3 cannot hold a grid without cells, as along " + empty);
        }
    }

    private static Map<String, AttributeValue> encode(
            Attributes attributes, @Nullable ElementType stored) throws IOException {
        Map<String, AttributeValue> encoded = new LinkedHashMap<>();
        for (String name : attributes.values().keySet()) {
            AttributeValue value = AttributeValue.of(attributes, name, stored);
            // NetCDF's library refuses a fill value that its variable cannot hold.
            boolean unfitFill =
                    name.equals(OutputVariable.FILL_VALUE)
                            && stored != null
                            && !value.type().equals(stored);
            // No cell can equal such a fill value, so it must not displace a real missing_value.
            boolean displaces = unfitFill && attributes.get("missing_value") != null;
            if (!displaces && !name.equals(GridMapping.ZARR_ATTRIBUTE)) {
                encoded.putIfAbsent(
                        unfitFill ? "missing_value" : UNFIT_IN_NAME.matcher(name).replaceAll("_"),
                        value);
            }
        }
        return encoded;
    }

    private void write(DataOutputView out, Map<String, AttributeValue> list) throws IOException {
        startList(out, ATTRIBUTE_LIST_TAG, list.size());
        for (Map.Entry<String, AttributeValue> attribute : list.entrySet()) {
            AttributeValue value = attribute.getValue();
            writeName(out, attribute.getKey());
            out.writeInt(code(value.type()));
            writeCount(out, value.bytes().length / value.type().width());
            writePadded(out, value.bytes());
        }
    }

    private void startList(DataOutputView out, int tag, int length) throws IOException {
        out.writeInt(length == 0 ? 0 : tag);
        writeCount(out, length);
    }

    private void writeName(DataOutputView out, String name) throws IOException {
        byte[] bytes = Normalizer.normalize(name, Normalizer.Form.NFC).getBytes(UTF_8);
        writeCount(out, bytes.length);
        writePadded(out, bytes);
    }

    private void writeCount(DataOutputView out, long count) throws IOException {
        if (version == 5) {
            out.writeLong(count);
        } else {
            out.writeInt((int) count);
        }
    }

    private static void writePadded(DataOutputView out, byte[] bytes) throws IOException {
        out.write(Arrays.copyOf(bytes, (int) padded(bytes.length)));
    }

    /** A variable's size in bytes. With the unlimited dimension, it is the size of one record. */
    private static long statedSize(OutputVariable variable) {
        return padded(
                variable.type().width()
                        * Limits.product(
                                LongStream.of(variable.shape())
                                        .filter(length -> length > 0)
                                        .toArray()));
    }

    private static long padded(long length) {
        return (length + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }

    private static int code(ElementType type) {
        return TYPES.indexOf(type.toString()) + 1;
    }
}
