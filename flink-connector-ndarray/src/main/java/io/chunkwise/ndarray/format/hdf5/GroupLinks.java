package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.ndarray.format.file.FileCursor;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads one group's links, from a symbol table, from its header or from a heap. */
final class GroupLinks {

    private static final int HAS_ORDER = 0x04;
    private static final int HAS_TYPE = 0x08;
    private static final int HAS_CHARSET = 0x10;
    private static final int HARD = 0;
    private static final int SOFT = 1;
    private static final int SOFT_SYMBOL = 2;
    private static final int NAME_HASH_BYTES = 4;

    private final Hdf5File file;
    private final List<Entry> entries = new ArrayList<>();

    private record Entry(long order, Link link) {}

    GroupLinks(Hdf5File file) {
        this.file = file;
    }

    Map<String, Link> read(Hdf5Object group) throws IOException {
        FileCursor table = group.first(Hdf5Object.SYMBOL_TABLE);
        if (table != null) {
            long tree = file.address(table);
            FileCursor heap = file.structure(file.address(table), "HEAP").at(4);
            long namesLength = file.length(heap);
            heap.skip(file.lengthWidth());
            addTree(tree, Integer.MAX_VALUE, file.at(file.address(heap)).take(namesLength));
        }
        for (FileCursor message : group.all(Hdf5Object.LINK)) {
            addMessage(message);
        }
        FileCursor info = group.first(Hdf5Object.LINK_INFO);
        if (info != null) {
            info.skip(1);
            info.skip((info.u8() & 1) != 0 ? Long.BYTES : 0);
            long heapAddress = file.address(info);
            if (heapAddress != Hdf5File.UNDEFINED) {
                FractalHeap heap = new FractalHeap(file, heapAddress);
                for (FileCursor entry : new BTree2(file, file.address(info)).records()) {
                    addMessage(heap.object(entry.at(NAME_HASH_BYTES)));
                }
            }
        }
        entries.sort(
                Comparator.comparingLong(Entry::order).thenComparing(entry -> entry.link().name()));
        Map<String, Link> links = new LinkedHashMap<>();
        entries.forEach(entry -> links.put(entry.link().name(), entry.link()));
        return links;
    }

    private void addMessage(FileCursor message) throws IOException {
        file.allowance().spend(message.remaining());
        message.skip(1);
        int flags = message.u8();
        int type = (flags & HAS_TYPE) != 0 ? message.u8() : HARD;
        long order = (flags & HAS_ORDER) != 0 ? message.u64() : 0;
        message.skip((flags & HAS_CHARSET) != 0 ? 1 : 0);
        String name = message.text(message.unsigned(1 << (flags & 3)));
        entries.add(
                new Entry(
                        order,
                        switch (type) {
                            case HARD -> new Link.Hard(name, file.address(message));
                            case SOFT -> new Link.Soft(name, message.text(message.u16()));
                            default -> new Link.External(name);
                        }));
    }

    private void addTree(long address, int parentLevel, FileCursor names) throws IOException {
        FileCursor node = file.structure(address, "TREE").at(1);
        int level = node.u8();
        file.require(level < parentLevel, "a group's tree has a cycle");
        int children = node.u16();
        node.skip(2L * file.addressWidth());
        for (int i = 0; i < children; i++) {
            file.allowance().spend(64);
            node.skip(file.lengthWidth());
            if (level > 0) {
                addTree(file.address(node), level, names);
            } else {
                addSymbols(file.structure(file.address(node), "SNOD").at(2), names);
            }
        }
    }

    private void addSymbols(FileCursor node, FileCursor names) throws IOException {
        for (int i = node.u16(); i > 0; i--) {
            String name = readNulTerminated(names.at(file.length(node)));
            long address = file.address(node);
            FileCursor cache = node.take(24);
            entries.add(
                    new Entry(
                            0,
                            cache.u32() == SOFT_SYMBOL
                                    ? new Link.Soft(
                                            name, readNulTerminated(names.at(cache.at(4).u32())))
                                    : new Link.Hard(name, address)));
        }
    }

    private String readNulTerminated(FileCursor text) throws IOException {
        long length = 0;
        for (FileCursor ahead = text.at(0); ahead.u8() != 0; ) {
            length++;
        }
        file.allowance().spend(length + 64);
        return text.text(length);
    }
}
