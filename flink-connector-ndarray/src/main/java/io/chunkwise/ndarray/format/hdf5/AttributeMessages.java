package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.format.file.Encoding;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads an object's attributes, from its header or, if it has many, from a heap. */
final class AttributeMessages {

    private static final int SHARED_TYPE = 0x01;
    private static final int SHARED_SPACE = 0x02;
    private static final int SHARED_MESSAGE = 0x02;
    private static final int HEAP_ID_BYTES = 8;

    private AttributeMessages() {}

    static Attributes read(Hdf5File file, Hdf5Object object) throws IOException {
        List<FileCursor> messages = object.all(Hdf5Object.ATTRIBUTE);
        FileCursor info = object.first(Hdf5Object.ATTRIBUTE_INFO);
        if (info != null) {
            info.skip(1);
            info.skip((info.u8() & 1) != 0 ? 2 : 0);
            long heapAddress = file.address(info);
            if (heapAddress != Hdf5File.UNDEFINED) {
                FractalHeap heap = new FractalHeap(file, heapAddress);
                for (FileCursor entry : new BTree2(file, file.address(info)).records()) {
                    FileCursor id = entry.take(HEAP_ID_BYTES);
                    if ((entry.u8() & SHARED_MESSAGE) != 0) {
                        throw Hdf5Object.sharedTableUnsupported(file);
                    }
                    messages.add(heap.object(id));
                }
            }
        }
        Map<String, Object> values = new LinkedHashMap<>();
        for (FileCursor message : messages) {
            add(file, message, values);
        }
        return new Attributes(values);
    }

    private static void add(Hdf5File file, FileCursor message, Map<String, Object> values)
            throws IOException {
        int version = message.u8();
        file.require(version >= 1 && version <= 3, "an attribute has an unknown version");
        int flags = message.u8() & (version == 1 ? 0 : 0xff);
        int nameBytes = message.u16();
        int typeBytes = message.u16();
        int spaceBytes = message.u16();
        message.skip(version == 3 ? 1 : 0);
        file.allowance().spend(nameBytes);
        String name = field(message, nameBytes, version).text(nameBytes);
        FileCursor type = field(message, typeBytes, version);
        FileCursor space = field(message, spaceBytes, version);
        if ((flags & SHARED_TYPE) != 0) {
            type = Hdf5Object.shared(file, type, Hdf5Object.DATATYPE);
        }
        if ((flags & SHARED_SPACE) != 0) {
            space = Hdf5Object.shared(file, space, Hdf5Object.DATASPACE);
        }
        long count = Dataspace.read(file, space).cells();
        if (name.equals("DIMENSION_LIST") && Datatypes.isListOfReferences(type)) {
            values.put(name, firstReferences(file, message, count));
            return;
        }
        try {
            values.put(name, value(file, Datatypes.read(file, type), message, count));
        } catch (UnsupportedFeatureException expected) {
            // No convention gives a meaning to an attribute of such a type.
        }
    }

    private static FileCursor field(FileCursor message, int length, int version)
            throws IOException {
        return message.take(version == 1 ? Hdf5File.aligned(length) : length);
    }

    private static Object value(Hdf5File file, Encoding encoding, FileCursor data, long count)
            throws IOException {
        ElementType type = encoding.type();
        if (encoding instanceof Encoding.Fixed fixed && type.isNumber()) {
            return file.allowance().numbers(data, count, type, fixed.bigEndian());
        }
        if (type.isNumber()) {
            throw new UnsupportedFeatureException("an attribute of a nonstandard type");
        }
        List<String> texts = new ArrayList<>();
        for (int i = data.checkedCount(count, encoding.storedWidth()); i > 0; i--) {
            Cells cell =
                    encoding.decode(Bytes.wrap(data.bytes(encoding.storedWidth())), new int[0]);
            String text =
                    type.equals(ElementType.TEXT)
                            ? cell.texts()[0]
                            : type.stringAt(cell.bytes(), 0);
            file.allowance().spend(text.length());
            texts.add(text);
        }
        return count > 1 ? texts : String.join("", texts);
    }

    private static List<Hdf5Object.Reference> firstReferences(
            Hdf5File file, FileCursor data, long count) throws IOException {
        file.require(count <= Limits.MAX_RANK, "an array has too many scales");
        List<Hdf5Object.Reference> references = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            long length = data.u32();
            long heap = file.address(data);
            int index = (int) data.u32();
            long address = length == 0 ? 0 : file.address(file.globalHeaps().object(heap, index));
            // Copying an array to another file leaves its references zeroed.
            references.add(new Hdf5Object.Reference(address == 0 ? Hdf5File.UNDEFINED : address));
        }
        return references;
    }
}
