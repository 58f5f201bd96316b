package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.ndarray.format.file.FileCursor;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A version 2 B-tree: records of one size, in inner nodes as well as in leaves. */
final class BTree2 {

    private static final int PREFIX_BYTES = 6;
    private static final int OVERHEAD = PREFIX_BYTES + Hdf5File.CHECKSUM_BYTES;
    private static final int DEEPEST = 64;

    private final Hdf5File file;
    private final int recordBytes;
    private final int countWidth;
    private final Node root;

    /** The bytes of a pointer to a child, by the depth of the node that holds it. */
    private final int[] pointerBytes;

    /** Compares what is sought with a record. */
    @FunctionalInterface
    interface Key {
        int compareTo(FileCursor entry) throws IOException;
    }

    private record Node(long address, long count, int depth) {}

    BTree2(Hdf5File file, long address) throws IOException {
        this.file = file;
        FileCursor header = file.structure(address, "BTHD").at(2);
        long nodeBytes = header.u32();
        recordBytes = header.u16();
        int depth = header.u16();
        header.skip(2);
        root = new Node(file.address(header), header.u16(), depth);
        header.skip(file.lengthWidth());
        file.verifyUpTo(address, header);
        file.require(
                recordBytes > 0 && nodeBytes > OVERHEAD && depth <= DEEPEST, "a B-tree is invalid");

        long mostBelow = (nodeBytes - OVERHEAD) / recordBytes;
        countWidth = Hdf5File.widthOf(mostBelow);
        pointerBytes = new int[depth + 1];
        for (int level = 1; level <= depth; level++) {
            pointerBytes[level] =
                    file.addressWidth()
                            + countWidth
                            + (level > 1 ? Hdf5File.widthOf(mostBelow) : 0);
            long most =
                    (nodeBytes - OVERHEAD - pointerBytes[level])
                            / (recordBytes + pointerBytes[level]);
            mostBelow = (most + 1) * mostBelow + most;
        }
    }

    int recordBytes() {
        return recordBytes;
    }

    /**
     * All records, in no order. It draws on the file's metadata allowance, so only the thread that
     * opens the file may call it.
     */
    List<FileCursor> records() throws IOException {
        List<FileCursor> records = new ArrayList<>();
        if (root.address() != Hdf5File.UNDEFINED) {
            collect(root, records);
        }
        return records;
    }

    private void collect(Node node, List<FileCursor> records) throws IOException {
        FileCursor content = content(node);
        file.allowance().spend(64 * (node.count() + 1));
        for (int i = 0; i < node.count(); i++) {
            records.add(entry(content, i));
        }
        for (int i = 0; node.depth() > 0 && i <= node.count(); i++) {
            collect(child(node, content, i), records);
        }
    }

    /** The record that matches the key, or null. Thread-safe. */
    @Nullable FileCursor find(Key key) throws IOException {
        for (Node node = root; node.address() != Hdf5File.UNDEFINED; ) {
            FileCursor content = content(node);
            long low = 0;
            for (long high = node.count(); low < high; ) {
                long middle = (low + high) >>> 1;
                int order = key.compareTo(entry(content, middle));
                if (order == 0) {
                    return entry(content, middle);
                }
                low = order > 0 ? middle + 1 : low;
                high = order < 0 ? middle : high;
            }
            if (node.depth() == 0) {
                break;
            }
            node = child(node, content, low);
        }
        return null;
    }

    private FileCursor content(Node node) throws IOException {
        long length = node.count() * recordBytes + (node.count() + 1) * pointerBytes[node.depth()];
        FileCursor content =
                file.structure(node.address(), node.depth() == 0 ? "BTLF" : "BTIN")
                        .at(2)
                        .take(length);
        file.verify(node.address(), PREFIX_BYTES + length);
        return content;
    }

    private FileCursor entry(FileCursor content, long index) throws IOException {
        return content.at(index * recordBytes).take(recordBytes);
    }

    private Node child(Node node, FileCursor content, long index) throws IOException {
        FileCursor pointer =
                content.at(node.count() * recordBytes + index * pointerBytes[node.depth()]);
        return new Node(file.address(pointer), pointer.unsigned(countWidth), node.depth() - 1);
    }
}
