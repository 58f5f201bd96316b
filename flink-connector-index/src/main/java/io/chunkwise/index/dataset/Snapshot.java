package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.CommitBuilder;
import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.Transaction;
import org.lance.index.Index;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.ScanOptions;
import org.lance.operation.Operation;
import org.lance.operation.Overwrite;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

import static java.util.Objects.requireNonNull;

/** One version of a dataset. Its methods are thread-safe. */
@Internal
public final class Snapshot implements AutoCloseable {

    /** How often Lance may rebase a commit on concurrent commits that do not conflict with it. */
    private static final int COMMIT_ATTEMPTS = 20;

    private final LanceLocation location;
    private final Dataset dataset;
    private final long version;
    private @Nullable Map<Integer, FragmentMetadata> fragments;
    private @Nullable Schema schema;
    private @Nullable List<Index> indexes;
    private @Nullable StoredColumns storedColumns;
    private final Map<Integer, Long> rowsBefore = new HashMap<>();

    Snapshot(LanceLocation location, Dataset dataset) {
        this.location = location;
        this.dataset = dataset;
        this.version = dataset.version();
    }

    public LanceLocation location() {
        return location;
    }

    public long version() {
        return version;
    }

    /** Calls Lance. See {@link LanceLocation#call}. */
    public <T> T call(String action, DatasetCall<T> call) throws IOException {
        return location.call(action, () -> call.apply(dataset));
    }

    /** Like {@link #call}, for a call without a result. */
    public void run(String action, Consumer<Dataset> call) throws IOException {
        call(
                action,
                opened -> {
                    call.accept(opened);
                    return opened;
                });
    }

    /** A call of Lance's library. */
    @FunctionalInterface
    public interface DatasetCall<T> {
        T apply(Dataset dataset) throws Exception;
    }

    /** The fragments by id, in the dataset's order. */
    public synchronized Map<Integer, FragmentMetadata> fragments() throws IOException {
        if (fragments == null) {
            Map<Integer, FragmentMetadata> byId = new LinkedHashMap<>();
            call("read", Dataset::getFragments)
                    .forEach(fragment -> byId.put(fragment.getId(), fragment.metadata()));
            fragments = Collections.unmodifiableMap(byId);
        }
        return fragments;
    }

    public FragmentMetadata fragment(int id) throws IOException {
        FragmentMetadata fragment = fragments().get(id);
        if (fragment == null) {
            throw new IOException(
                    "Version " + version + " of " + location + " has no fragment " + id + ".");
        }
        return fragment;
    }

    public long rowCount() throws IOException {
        return rowCount(fragments().keySet());
    }

    /** The number of live rows in these fragments. */
    public long rowCount(Collection<Integer> ids) throws IOException {
        long rows = 0;
        for (int id : ids) {
            rows += fragment(id).getNumRows();
        }
        return rows;
    }

    /** The number of live rows in all fragments before this one. */
    synchronized long rowsBefore(int fragment) throws IOException {
        if (rowsBefore.isEmpty()) {
            long rows = 0;
            for (FragmentMetadata next : fragments().values()) {
                rowsBefore.put(next.getId(), rows);
                rows += next.getNumRows();
            }
        }
        return requireNonNull(rowsBefore.get(fragment));
    }

    /** The version of Lance's file format, such as 2.1. */
    public String format() throws IOException {
        return call("read", Dataset::getLanceFileFormatVersion);
    }

    /** The segments of all indexes. An index is the segments that share a name. */
    public synchronized List<Index> indexes() throws IOException {
        if (indexes == null) {
            indexes = List.copyOf(call("read the indexes of", Dataset::getIndexes));
        }
        return indexes;
    }

    public synchronized StoredColumns storedColumns() {
        if (storedColumns == null) {
            storedColumns = new StoredColumns(this);
        }
        return storedColumns;
    }

    /**
     * The name of a fragment's first data file, which identifies the fragment even before it has an
     * id.
     */
    public static String firstFile(FragmentMetadata fragment) {
        return fragment.getFiles().get(0).getPath();
    }

    /** The columns as {@link Batch} holds them: dictionaries decoded, and blobs as descriptions. */
    public synchronized Schema schema() throws IOException {
        if (schema == null) {
            schema =
                    scan(
                            new ScanOptions.Builder().limit(0),
                            reader -> {
                                List<Field> fields = new ArrayList<>();
                                for (Field field :
                                        reader.getVectorSchemaRoot().getSchema().getFields()) {
                                    fields.add(decoded(field, reader));
                                }
                                return new Schema(fields);
                            });
        }
        return schema;
    }

    public List<Field> fields(List<String> columns) throws IOException {
        List<Field> fields = new ArrayList<>();
        for (String column : columns) {
            fields.add(field(column));
        }
        return fields;
    }

    public Field field(String column) throws IOException {
        for (Field field : schema().getFields()) {
            if (field.getName().equals(column)) {
                return field;
            }
        }
        throw new IOException(
                String.format(
                        "%s has no column '%s'. Its columns are %s.",
                        location,
                        column,
                        schema().getFields().stream().map(Field::getName).toList()));
    }

    /** Uses the batches of a scan. */
    @FunctionalInterface
    public interface Reading<T> {
        T read(ArrowReader reader) throws IOException;
    }

    public <T> T scan(ScanOptions.Builder options, Reading<T> reading) throws IOException {
        return call(
                "read",
                opened -> {
                    try (LanceScanner scanner = opened.newScan(options.build());
                            ArrowReader reader = scanner.scanBatches()) {
                        return reading.read(reader);
                    }
                });
    }

    /** All the batches of a call that returns rows. */
    public List<Batch> read(DatasetCall<ArrowReader> rows) throws IOException {
        return call(
                "read",
                opened -> {
                    try (ArrowReader reader = rows.apply(opened)) {
                        return Batch.drain(reader);
                    }
                });
    }

    /** The offsets in a fragment of the rows that are not deleted, and that pass a filter. */
    public BitSet offsets(int fragment, @Nullable String filter) throws IOException {
        ScanOptions.Builder options =
                new ScanOptions.Builder()
                        .fragmentIds(List.of(fragment))
                        .columns(List.of())
                        .batchReadahead(1)
                        .withRowAddress(true);
        if (filter != null) {
            storedColumns().requireComplete(fragment, schema().getFields());
            options.filter(filter).useScalarIndex(LanceIndexes.canFilter(this, fragment));
        }
        return scan(
                options,
                reader -> {
                    BitSet offsets = new BitSet();
                    while (reader.loadNextBatch()) {
                        UInt8Vector addresses =
                                (UInt8Vector) reader.getVectorSchemaRoot().getVector(0);
                        for (int i = 0; i < addresses.getValueCount(); i++) {
                            offsets.set(RowAddresses.offset(addresses.get(i)));
                        }
                    }
                    return offsets;
                });
    }

    /**
     * Commits a transaction that was prepared against this version. An overwrite would replace
     * whatever came since, so it gets no retries, and then Lance commits it only as the very next
     * version.
     *
     * @return the version that the commit made
     */
    public long commit(Operation operation, Map<String, String> properties) throws IOException {
        HiddenIndexes.refuseRecent(this);
        return call(
                "commit to",
                opened -> {
                    try (Transaction transaction =
                                    new Transaction.Builder()
                                            .readVersion(version)
                                            .operation(operation)
                                            .transactionProperties(properties)
                                            .build();
                            Dataset committed =
                                    new CommitBuilder(opened)
                                            .writeParams(location.storage())
                                            .maxRetries(
                                                    operation instanceof Overwrite
                                                            ? 0
                                                            : COMMIT_ATTEMPTS)
                                            .execute(transaction)) {
                        return committed.version();
                    }
                });
    }

    /**
     * The transaction that made this version. It is null for the two kinds that Lance's Java
     * library cannot show: a compaction that remapped indexes, and a shallow clone.
     */
    public @Nullable Transaction transaction() throws IOException {
        if (mayStartClone()) {
            return null;
        }
        Optional<Transaction> transaction =
                call(
                        "read the transaction of version " + version + " of",
                        opened -> {
                            try {
                                return Optional.of(opened.readTransaction().orElseThrow());
                            } catch (RuntimeException e) {
                                // Lance 7.0.0 cannot construct the RewrittenIndex of a compaction.
                                if (String.valueOf(e.getMessage())
                                        .contains("(Ljava/util/UUID;Ljava/util/UUID;")) {
                                    return Optional.empty();
                                }
                                throw e;
                            }
                        });
        return transaction.orElse(null);
    }

    @Override
    public void close() {
        dataset.close();
    }

    /**
     * Whether this may be the first version of a shallow clone. Lance 7.0.0 aborts the process when
     * it is asked for the transaction of such a version.
     */
    private boolean mayStartClone() throws IOException {
        boolean onlyBorrowedFiles =
                fragments().values().stream()
                        .flatMap(fragment -> fragment.getFiles().stream())
                        .allMatch(file -> file.getBaseId().isPresent());
        if (!onlyBorrowedFiles) {
            return false;
        }
        try (Snapshot previous = version == 1 ? null : location.find(version - 1)) {
            return previous == null;
        }
    }

    private static Field decoded(Field field, ArrowReader reader) {
        if (field.getDictionary() == null) {
            return field;
        }
        Dictionary values = reader.lookup(field.getDictionary().getId());
        return Field.nullable(field.getName(), values.getVectorType());
    }
}
