package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.model.Attributes;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;

/** A group, an array or a named type: a header, which is a list of messages. */
@Internal
public final class Hdf5Object {

    static final int DATASPACE = 0x01;
    static final int LINK_INFO = 0x02;
    static final int DATATYPE = 0x03;
    static final int OLD_FILL_VALUE = 0x04;
    static final int FILL_VALUE = 0x05;
    static final int LINK = 0x06;
    static final int EXTERNAL_FILES = 0x07;
    static final int LAYOUT = 0x08;
    static final int FILTERS = 0x0b;
    static final int ATTRIBUTE = 0x0c;
    static final int SYMBOL_TABLE = 0x11;
    static final int ATTRIBUTE_INFO = 0x15;
    private static final int CONTINUATION = 0x10;

    private static final int SHARED = 0x02;
    private static final int HAS_MESSAGE_ORDER = 0x04;
    private static final int HAS_ATTRIBUTE_LIMITS = 0x10;
    private static final int HAS_TIMES = 0x20;

    private final Hdf5File file;
    private final long address;
    private final List<Message> messages = new ArrayList<>();
    private @Nullable Attributes attributes;
    private @Nullable Map<String, Link> links;

    /**
     * An attribute's value that refers to the object at an address. A negative address refers to
     * nothing.
     */
    public record Reference(long address) {}

    private record Message(int type, boolean shared, FileCursor body) {}

    Hdf5Object(Hdf5File file, long address) throws IOException {
        this.file = file;
        this.address = address;
        FileCursor header = file.at(address);
        boolean old = header.at(0).u8() == 1;
        int flags = 0;
        Deque<FileCursor> blocks = new ArrayDeque<>();
        if (old) {
            blocks.add(header.at(16).take(header.at(8).u32()));
        } else {
            header.expect("OHDR");
            header.skip(1);
            flags = header.u8();
            header.skip(
                    ((flags & HAS_TIMES) != 0 ? 16 : 0)
                            + ((flags & HAS_ATTRIBUTE_LIMITS) != 0 ? 4 : 0));
            blocks.add(header.take(header.unsigned(1 << (flags & 3))));
            file.verifyUpTo(address, header);
        }
        int prefixBytes = old ? 8 : (flags & HAS_MESSAGE_ORDER) != 0 ? 6 : 4;
        while (!blocks.isEmpty()) {
            FileCursor block = blocks.remove();
            file.allowance().spend(block.remaining());
            while (block.remaining() >= prefixBytes) {
                FileCursor prefix = block.take(prefixBytes);
                int type = old ? prefix.u16() : prefix.u8();
                FileCursor body = block.take(prefix.u16());
                if (type == CONTINUATION) {
                    blocks.add(continuation(body, old));
                } else if (type != 0) {
                    file.allowance().spend(64);
                    messages.add(new Message(type, (prefix.u8() & SHARED) != 0, body));
                }
            }
        }
    }

    private FileCursor continuation(FileCursor message, boolean old) throws IOException {
        long start = file.address(message);
        long length = file.length(message);
        if (old) {
            return file.at(start).take(length);
        }
        FileCursor block = file.structure(start, "OCHK");
        FileCursor content = block.take(length - 4 - Hdf5File.CHECKSUM_BYTES);
        file.verifyUpTo(start, block);
        return content;
    }

    public long address() {
        return address;
    }

    public boolean isGroup() {
        return has(SYMBOL_TABLE) || has(LINK_INFO);
    }

    public boolean isArray() {
        return has(LAYOUT);
    }

    public long[] shape() throws IOException {
        return Dataspace.read(file, required(DATASPACE)).shape();
    }

    /** The attributes, less those whose type the model cannot represent. */
    public Attributes attributes() throws IOException {
        if (attributes == null) {
            attributes = AttributeMessages.read(file, this);
        }
        return attributes;
    }

    /** In order of creation if the file keeps that, else by name. */
    public List<Link> links() throws IOException {
        return List.copyOf(linksByName().values());
    }

    @Nullable Link link(String name) throws IOException {
        return linksByName().get(name);
    }

    private Map<String, Link> linksByName() throws IOException {
        if (links == null) {
            links = new GroupLinks(file).read(this);
        }
        return links;
    }

    boolean has(int type) {
        for (Message message : messages) {
            if (message.type() == type) {
                return true;
            }
        }
        return false;
    }

    List<FileCursor> all(int type) throws IOException {
        List<FileCursor> bodies = new ArrayList<>();
        for (Message message : messages) {
            if (message.type() == type) {
                FileCursor body = message.body().at(0);
                bodies.add(message.shared() ? shared(file, body, type) : body);
            }
        }
        return bodies;
    }

    @Nullable FileCursor first(int type) throws IOException {
        List<FileCursor> bodies = all(type);
        return bodies.isEmpty() ? null : bodies.get(0);
    }

    FileCursor required(int type) throws IOException {
        FileCursor body = first(type);
        if (body == null) {
            throw file.input()
                    .damaged(
                            "the object at address "
                                    + address
                                    + " lacks its message of type "
                                    + type);
        }
        return body;
    }

    /** The message that another object holds, such as a named type. */
    static FileCursor shared(Hdf5File file, FileCursor pointer, int type) throws IOException {
        int version = pointer.u8();
        if (pointer.u8() == 1 && version == 3) {
            throw sharedTableUnsupported(file);
        }
        pointer.skip(version == 1 ? 6 + file.lengthWidth() : 0);
        for (Message message : file.object(file.address(pointer)).messages) {
            if (message.type() == type && !message.shared()) {
                return message.body().at(0);
            }
        }
        throw file.input().damaged("a shared message is missing");
    }

    static IOException sharedTableUnsupported(Hdf5File file) {
        return new IOException(
                file.input().path() + ": HDF5's table of shared messages is not supported");
    }
}
