package io.chunkwise.ndarray.format.netcdf;

import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.format.file.Encoding;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.format.file.MetadataAllowance;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.ElementType.Kind;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Reads the header of CDF-1, CDF-2 and CDF-5: lists of dimensions, attributes and variables. */
@Internal
public final class Netcdf3 {

    private static final int DIMENSIONS = 10;
    private static final int VARIABLES = 11;
    private static final int ATTRIBUTES = 12;
    private static final int ALIGNMENT = 4;

    /** The types, in the order of their codes, which start at 1. */
    private static final List<ElementType> TYPES =
            List.of(
                    new ElementType(Kind.INT, 1),
                    new ElementType(Kind.CHARS, 1),
                    new ElementType(Kind.INT, 2),
                    new ElementType(Kind.INT, 4),
                    new ElementType(Kind.FLOAT, 4),
                    new ElementType(Kind.FLOAT, 8),
                    new ElementType(Kind.UINT, 1),
                    new ElementType(Kind.UINT, 2),
                    new ElementType(Kind.UINT, 4),
                    new ElementType(Kind.INT, 8),
                    new ElementType(Kind.UINT, 8));

    private final InputFile file;
    private final FileCursor header;
    private final MetadataAllowance allowance;
    private final int version;
    private final int countWidth;

    /** A variable as the header has it, where the record dimension's length is 0. */
    private record Declaration(
            String name,
            List<Dimension> dimensions,
            Attributes attributes,
            ElementType type,
            long offset) {

        boolean hasRecords() {
            return !dimensions.isEmpty() && dimensions.get(0).length() == 0;
        }

        long bytesInRecord() {
            return Limits.product(
                    type.width(),
                    Limits.product(
                            dimensions.stream().skip(1).mapToLong(Dimension::length).toArray()));
        }
    }

    private Netcdf3(InputFile file) throws IOException {
        this.file = file;
        this.allowance = new MetadataAllowance(file);
        this.header = file.at(3).withOrder(true);
        this.version = header.u8();
        this.countWidth = version == 5 ? Long.BYTES : Integer.BYTES;
    }

    public static boolean recognises(InputFile file) {
        return IntStream.of(1, 2, 5)
                .anyMatch(version -> file.startHas(0, new byte[] {'C', 'D', 'F', (byte) version}));
    }

    public static Dataset open(InputFile file) throws IOException {
        return new Netcdf3(file).dataset();
    }

    private Dataset dataset() throws IOException {
        long records = header.unsigned(countWidth);
        List<Dimension> dimensions = new ArrayList<>();
        for (int i = listLength(DIMENSIONS); i > 0; i--) {
            dimensions.add(new Dimension(name(), count()));
        }
        Attributes attributes = attributes();
        List<Declaration> declared = new ArrayList<>();
        for (int i = listLength(VARIABLES); i > 0; i--) {
            declared.add(declaration(dimensions));
        }
        List<Declaration> inRecords = declared.stream().filter(Declaration::hasRecords).toList();
        long recordStart = inRecords.stream().mapToLong(Declaration::offset).min().orElse(0);
        long recordBytes = recordBytes(inRecords);
        // A writer that streams cannot go back to fill in the count.
        if (records == -1L >>> (Long.SIZE - Byte.SIZE * countWidth)) {
            records = recordBytes == 0 ? 0 : Math.max(0, file.length() - recordStart) / recordBytes;
        } else if (records < 0) {
            throw file.damaged("the number of records is negative");
        }
        List<Variable> variables = new ArrayList<>();
        for (Declaration variable : declared) {
            List<Dimension> axes = new ArrayList<>(variable.dimensions());
            if (variable.hasRecords()) {
                axes.set(0, new Dimension(axes.get(0).name(), records));
            }
            long[] shape = axes.stream().mapToLong(Dimension::length).toArray();
            Encoding.Fixed encoding = new Encoding.Fixed(variable.type(), /* bigEndian= */ true);
            boolean interleaved = variable.hasRecords() && inRecords.size() > 1;
            // Constructed even if RecordChunks replaces it, because it checks that the file holds
            // all of the variable.
            ChunkGrid chunks =
                    new ContiguousChunks(
                            file,
                            variable.offset(),
                            shape,
                            encoding,
                            interleaved ? recordBytes : 0);
            if (interleaved && records > 0 && recordBytes <= RecordChunks.LARGEST_RECORD) {
                if (variable.offset() - recordStart + variable.bytesInRecord() > recordBytes) {
                    throw file.damaged("'" + variable.name() + "' does not lie inside the records");
                }
                chunks =
                        new RecordChunks(
                                file,
                                recordStart,
                                (int) recordBytes,
                                (int) (variable.offset() - recordStart),
                                shape,
                                encoding);
            }
            variables.add(
                    new Variable(
                            variable.name(),
                            List.copyOf(axes),
                            variable.type(),
                            variable.attributes(),
                            DefaultFills.missingValues(variable.type(), variable.attributes()),
                            chunks));
        }
        return new Dataset(
                file.path(), "NetCDF-3 (CDF-" + version + ")", attributes, variables, List.of());
    }

    /**
     * The size of one record. Each variable's part of it is padded, unless there is only one record
     * variable.
     */
    private long recordBytes(List<Declaration> inRecords) throws IOException {
        long total = 0;
        for (Declaration variable : inRecords) {
            long bytes = variable.bytesInRecord();
            if (bytes > Limits.MAX_CELLS - total) {
                throw file.damaged("a record is impossibly large");
            }
            total += bytes + (inRecords.size() > 1 ? padding(bytes) : 0);
        }
        return total;
    }

    private Declaration declaration(List<Dimension> known) throws IOException {
        String name = name();
        List<Dimension> dimensions = new ArrayList<>();
        for (long rank = count(); dimensions.size() < rank; ) {
            long id = count();
            if (id >= known.size()
                    || (!dimensions.isEmpty() && known.get((int) id).length() == 0)) {
                throw file.damaged("'" + name + "' has the invalid dimension " + id);
            }
            if (dimensions.size() == Limits.MAX_RANK) {
                throw new IOException(
                        file.path() + ": '" + name + "' has more than the limit of 32 dimensions");
            }
            dimensions.add(known.get((int) id));
        }
        Attributes attributes = attributes();
        ElementType type = type();
        // The stated size overflows for large variables, and follows from the shape.
        header.skip(countWidth);
        long offset = header.unsigned(version == 1 ? Integer.BYTES : Long.BYTES);
        if (offset < header.position()) {
            throw file.damaged("the data of '" + name + "' starts inside the header");
        }
        return new Declaration(name, dimensions, attributes, type, offset);
    }

    private Attributes attributes() throws IOException {
        Map<String, Object> values = new LinkedHashMap<>();
        for (int i = listLength(ATTRIBUTES); i > 0; i--) {
            String name = name();
            ElementType type = type();
            long count = count();
            if (type.isNumber()) {
                values.put(name, allowance.numbers(header, count, type, /* bigEndian= */ true));
                header.skip(padding(count * type.width()));
            } else {
                values.put(name, text(count));
            }
        }
        return new Attributes(values);
    }

    private int listLength(int expectedTag) throws IOException {
        long tag = header.u32();
        long length = count();
        if (tag != expectedTag && (tag != 0 || length != 0)) {
            throw file.damaged("its header has the unknown tag " + tag);
        }
        return header.checkedCount(length, 2 * countWidth);
    }

    private ElementType type() throws IOException {
        long code = header.u32();
        if (code < 1 || code > TYPES.size()) {
            throw file.damaged("its header has the unknown type " + code);
        }
        return TYPES.get((int) code - 1);
    }

    private String name() throws IOException {
        return text(count());
    }

    private String text(long length) throws IOException {
        allowance.spend(header.checkedCount(length, 1));
        String text = header.text(length);
        header.skip(padding(length));
        return text;
    }

    private long count() throws IOException {
        long count = header.unsigned(countWidth);
        if (count < 0) {
            throw file.damaged("its header has a negative count");
        }
        return count;
    }

    private static long padding(long length) {
        return -length & (ALIGNMENT - 1);
    }
}
