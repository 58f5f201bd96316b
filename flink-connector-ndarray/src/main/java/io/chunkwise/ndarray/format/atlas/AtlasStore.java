package io.chunkwise.ndarray.format.atlas;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.core.memory.LruCache;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.format.file.MetadataAllowance;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.model.TruncatedFileException;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

/** A {@code data.atlas} file, less the datasets that the mask beside it hides. */
@Internal
public final class AtlasStore implements Store {

    public static final String FILE_NAME = "data.atlas";

    static final int VERSION = 8;

    private static final String MAGIC = "ATLS";
    private static final int TRAILER_BYTES = 16;
    private static final String DATASET_ATTRIBUTES = "_datasets";
    private static final Pattern OLD_CATALOGUE =
            Pattern.compile("atlas\\.(json|msgpack)(\\.zst|\\.lz4)?");

    /** Opening a dataset visits a few places in each segment's index. */
    private static final int PAGES_PER_SEGMENT = 4;

    private static final int MOST_PAGES = 512;

    private final InputFile file;
    private final Catalogue catalogue;
    private final BitSet deleted;
    private final LruCache<String, Segment> segments;

    private AtlasStore(InputFile file, Catalogue catalogue) throws IOException {
        int count = catalogue.segments().size();
        this.file = file.withCachedPages(Math.min(MOST_PAGES, PAGES_PER_SEGMENT * count));
        this.catalogue = catalogue;
        this.deleted = readDeletionMask(file, catalogue.size());
        this.segments = new LruCache<>(count);
    }

    public static boolean recognises(InputFile file) {
        return file.startHas(0, MAGIC.getBytes(UTF_8));
    }

    /** Refuses the file that marks a store of atlas 0.14 or older. */
    public static void refuseOldGeneration(Path file) throws IOException {
        if (OLD_CATALOGUE.matcher(file.getName()).matches()) {
            throw new IOException(
                    file
                            + ": this is a store of atlas 0.14 or older, and only container version 8 is supported");
        }
    }

    public static Store open(InputFile file) throws IOException {
        long version = file.at(MAGIC.length()).u32();
        if (version != VERSION) {
            throw new IOException(
                    file.path()
                            + ": this is atlas container version "
                            + version
                            + ", and only version 8 is supported");
        }
        long end = Math.max(Long.BYTES, file.length() - TRAILER_BYTES);
        FileCursor trailer = file.at(end);
        long length = trailer.u64();
        if (trailer.u32() != VERSION || !trailer.text(MAGIC.length()).equals(MAGIC)) {
            throw new TruncatedFileException(file.path(), "it does not end in atlas's trailer");
        }
        if (length > Limits.MAX_UNSIZED_BYTES) {
            throw file.damaged("its catalogue claims " + length + " bytes");
        }
        try (Bytes stored = file.read(end - length, length)) {
            return new AtlasStore(file, new Catalogue(file, stored));
        }
    }

    private static BitSet readDeletionMask(InputFile file, int datasets) throws IOException {
        Path path = Storage.sibling(file.path(), "deleted.mask");
        FileStatus status = file.storage().optionalStatus(path);
        BitSet deleted = new BitSet();
        if (status != null) {
            FileCursor mask = InputFile.open(file.storage(), path, status.getLen()).at(0);
            mask.expect("ATLM");
            long version = mask.u32();
            if (version != 1) {
                throw new IOException(
                        path + ": a mask of version " + version + " is not supported");
            }
            // Atlas itself accepts a short list, and ordinals that are out of range.
            for (long i = mask.u32(); i > 0 && mask.remaining() >= Integer.BYTES; i--) {
                deleted.set((int) Math.min(datasets, mask.u32()));
            }
        }
        return deleted;
    }

    @Override
    public int size() {
        return catalogue.size();
    }

    @Override
    public boolean isContainer() {
        return true;
    }

    @Override
    public @Nullable Dataset open(int member) throws IOException {
        if (deleted.get(member)) {
            return null;
        }
        MetadataAllowance allowance = new MetadataAllowance(file);
        List<Variable> variables = new ArrayList<>();
        for (String name : catalogue.arrays(member)) {
            ArrayRecord array = segment(name).array(member, allowance);
            if (array == null) {
                throw file.damaged(
                        "the segment '"
                                + name
                                + "' lacks the dataset '"
                                + catalogue.name(member)
                                + "'");
            }
            variables.add(array.variable(name));
        }
        ArrayRecord own =
                catalogue.segments().containsKey(DATASET_ATTRIBUTES)
                        ? segment(DATASET_ATTRIBUTES).array(member, allowance)
                        : null;
        return new Dataset(
                file.path(),
                catalogue.name(member),
                "atlas 8",
                own == null ? Attributes.NONE : own.attributes(),
                variables,
                List.of(),
                /* groupsAreViews= */ false);
    }

    private Segment segment(String name) throws IOException {
        return segments.get(
                name,
                () ->
                        new Segment(
                                file,
                                name,
                                requireNonNull(catalogue.segments().get(name)),
                                catalogue));
    }
}
