package io.chunkwise.ndarray.format.atlas;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.codec.Compression;
import io.chunkwise.ndarray.format.file.InputFile;

import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePackException;
import org.msgpack.core.MessageUnpacker;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The names of a store's datasets and arrays, and the place of each variable's segment. */
final class Catalogue {

    private static final int ITEMS = 8;

    private final InputFile file;
    private final Map<String, Extent> segments = new HashMap<>();
    private final List<String> datasets = new ArrayList<>();
    private final List<List<String>> arrays = new ArrayList<>();
    private final Map<String, Integer> ordinals = new HashMap<>();

    /** Where a segment lies in the file. */
    record Extent(long offset, long length) {}

    /**
     * @param stored one zstd frame around MessagePack
     */
    Catalogue(InputFile file, Bytes stored) throws IOException {
        this.file = file;
        Bytes plain;
        try {
            plain = Compression.ZSTD.decode(stored, Codec.UNKNOWN);
        } catch (IOException e) {
            throw file.damaged("its catalogue cannot be decompressed: " + e.getMessage());
        }
        try (MessageUnpacker in =
                new MessagePack.UnpackerConfig()
                        .withStringSizeLimit(plain.length())
                        .newUnpacker(plain.array(), plain.offset(), plain.length())) {
            read(in);
        } catch (MessagePackException e) {
            throw file.damaged("its catalogue cannot be parsed: " + e);
        }
    }

    private void read(MessageUnpacker in) throws IOException {
        expectTuple(in, ITEMS);
        if (in.unpackInt() != AtlasStore.VERSION) {
            throw file.damaged("its catalogue has another version than its header");
        }
        // The codec and the time of creation.
        in.skipValue(2);
        List<String> names = new ArrayList<>();
        for (int i = in.unpackArrayHeader(); i > 0; i--) {
            names.add(in.unpackString());
        }
        // The types, which each segment repeats.
        in.skipValue();
        List<List<String>> schemas = new ArrayList<>();
        for (int i = in.unpackArrayHeader(); i > 0; i--) {
            schemas.add(schema(in, names));
        }
        for (int i = in.unpackArrayHeader(); i > 0; i--) {
            expectTuple(in, 3);
            String name = item(in, names);
            Extent extent = new Extent(in.unpackLong(), in.unpackLong());
            if (extent.offset() < 0
                    || extent.length() <= 0
                    || extent.length() > file.length() - extent.offset()) {
                throw file.damaged("the segment '" + name + "' is empty or lies outside it");
            }
            segments.put(name, extent);
        }
        for (List<String> schema : schemas) {
            if (!segments.keySet().containsAll(schema)) {
                throw file.damaged("one of the arrays " + schema + " has no segment");
            }
        }
        for (int i = in.unpackArrayHeader(); i > 0; i--) {
            expectTuple(in, 2);
            String name = in.unpackString();
            if (ordinals.put(name, datasets.size()) != null) {
                throw file.damaged("it has two datasets named '" + name + "'");
            }
            datasets.add(name);
            arrays.add(item(in, schemas));
        }
    }

    /**
     * Reads a schema, and returns the names of its arrays. Attribute names are skipped, because the
     * segments hold them along with their values.
     */
    private List<String> schema(MessageUnpacker in, List<String> names) throws IOException {
        expectTuple(in, 3);
        List<String> schema = new ArrayList<>();
        for (int i = in.unpackArrayHeader(); i > 0; i--) {
            expectTuple(in, 2);
            schema.add(item(in, names));
            in.skipValue();
        }
        in.skipValue(2);
        return schema;
    }

    private void expectTuple(MessageUnpacker in, int length) throws IOException {
        if (in.unpackArrayHeader() != length) {
            throw file.damaged("its catalogue has a record of the wrong length");
        }
    }

    private <T> T item(MessageUnpacker in, List<T> items) throws IOException {
        int index = in.unpackInt();
        if (index < 0 || index >= items.size()) {
            throw file.damaged("its catalogue has an index that is out of range");
        }
        return items.get(index);
    }

    int size() {
        return datasets.size();
    }

    String name(int ordinal) {
        return datasets.get(ordinal);
    }

    /** -1 if there is no such dataset. */
    int ordinal(String name) {
        return ordinals.getOrDefault(name, -1);
    }

    List<String> arrays(int ordinal) {
        return arrays.get(ordinal);
    }

    Map<String, Extent> segments() {
        return segments;
    }
}
