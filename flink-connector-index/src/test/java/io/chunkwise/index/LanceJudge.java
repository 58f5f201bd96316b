package io.chunkwise.index;

import io.chunkwise.index.dataset.LanceLocation;

import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.arrow.vector.util.Text;
import org.lance.CommitBuilder;
import org.lance.Dataset;
import org.lance.Fragment;
import org.lance.FragmentMetadata;
import org.lance.Transaction;
import org.lance.WriteParams;
import org.lance.cleanup.CleanupPolicy;
import org.lance.file.LanceFileReader;
import org.lance.file.LanceFileWriter;
import org.lance.index.Index;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.IndexType;
import org.lance.index.scalar.ScalarIndexParams;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.ScanOptions;
import org.lance.operation.Append;
import org.lance.operation.CreateIndex;
import org.lance.operation.Operation;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.LongStream;

/** Lance's own reader and writer, with none of our code between. */
public final class LanceJudge {

    public static final BufferAllocator ALLOCATOR = new RootAllocator();

    private final String path;

    public LanceJudge(Path path) {
        this.path = path.toString();
    }

    public String path() {
        return path;
    }

    public LanceLocation location() {
        return new LanceLocation(path, Map.of());
    }

    public Dataset open() {
        return Dataset.open().allocator(ALLOCATOR).uri(path).build();
    }

    public <T> T get(Function<Dataset, T> call) {
        try (Dataset dataset = open()) {
            return call.apply(dataset);
        }
    }

    public void run(Consumer<Dataset> call) {
        try (Dataset dataset = open()) {
            call.accept(dataset);
        }
    }

    public long version() {
        return get(Dataset::version);
    }

    public int fragments() {
        return get(Dataset::getFragments).size();
    }

    public LanceJudge create(String format, Field... fields) {
        Dataset.write()
                .allocator(ALLOCATOR)
                .uri(path)
                .schema(new Schema(List.of(fields)))
                .dataStorageVersion(format)
                .execute()
                .close();
        return this;
    }

    /** Appends one fragment. */
    public LanceJudge append(int rows, Consumer<VectorSchemaRoot> fill) {
        try (Dataset dataset = open();
                VectorSchemaRoot batch = VectorSchemaRoot.create(dataset.getSchema(), ALLOCATOR)) {
            batch.allocateNew();
            fill.accept(batch);
            batch.setRowCount(rows);
            List<FragmentMetadata> fragments =
                    Fragment.write()
                            .datasetUri(path)
                            .allocator(ALLOCATOR)
                            .data(batch)
                            .maxRowsPerFile(Integer.MAX_VALUE)
                            .dataStorageVersion(dataset.getLanceFileFormatVersion())
                            .mode(WriteParams.WriteMode.APPEND)
                            .execute();
            commit(dataset, Append.builder().fragments(fragments).build());
        }
        return this;
    }

    /** Replaces the first index with a copy of this index version, as a newer Lance would write. */
    public void commitIndexVersion(int indexVersion) {
        try (Dataset dataset = open()) {
            Index known = dataset.getIndexes().get(0);
            Index newer =
                    Index.builder()
                            .uuid(known.uuid())
                            .name(known.name())
                            .fields(known.fields())
                            .fragments(known.fragments().orElseThrow())
                            .datasetVersion(known.datasetVersion())
                            .indexDetails(known.indexDetails().orElseThrow())
                            .indexVersion(indexVersion)
                            .build();
            commit(
                    dataset,
                    CreateIndex.builder()
                            .withNewIndices(List.of(newer))
                            .withRemovedIndices(List.of(known))
                            .build());
        }
    }

    private static void commit(Dataset dataset, Operation operation) {
        new CommitBuilder(dataset)
                .maxRetries(20)
                .execute(
                        new Transaction.Builder()
                                .readVersion(dataset.version())
                                .operation(operation)
                                .build())
                .close();
    }

    public static Field idField() {
        return Field.nullable("id", new ArrowType.Int(Long.SIZE, true));
    }

    public LanceJudge appendIds(long from, long to) {
        return appendIds(LongStream.range(from, to).toArray());
    }

    public LanceJudge appendIds(long[] ids) {
        return append(
                ids.length,
                batch -> {
                    for (int i = 0; i < ids.length; i++) {
                        ((BigIntVector) batch.getVector("id")).setSafe(i, ids[i]);
                    }
                });
    }

    public List<Long> ids() {
        return ids(new ScanOptions.Builder());
    }

    public List<Long> ids(ScanOptions.Builder options) {
        return column("id", options).stream().map(Long.class::cast).sorted().toList();
    }

    public List<Object> column(String name, ScanOptions.Builder options) {
        try (Dataset dataset = open();
                LanceScanner scanner = dataset.newScan(options.columns(List.of(name)).build())) {
            return values(scanner.scanBatches(), name);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    /** The values of some columns, row by row. Strings are Java's. */
    public List<List<Object>> rows(String... columns) {
        return get(dataset -> rows(dataset, columns));
    }

    public List<List<List<Object>>> rowsOfEachVersion(String... columns) {
        List<List<List<Object>>> versions = new ArrayList<>();
        try (Dataset latest = open()) {
            for (long version = 1; version <= latest.version(); version++) {
                try (Dataset dataset = latest.checkoutVersion(version)) {
                    versions.add(rows(dataset, columns));
                }
            }
        }
        return versions;
    }

    private static List<List<Object>> rows(Dataset dataset, String... columns) {
        List<List<Object>> rows = new ArrayList<>();
        try (LanceScanner scanner =
                        dataset.newScan(
                                new ScanOptions.Builder().columns(List.of(columns)).build());
                ArrowReader reader = scanner.scanBatches()) {
            while (reader.loadNextBatch()) {
                VectorSchemaRoot batch = reader.getVectorSchemaRoot();
                for (int row = 0; row < batch.getRowCount(); row++) {
                    List<Object> values = new ArrayList<>();
                    for (FieldVector column : batch.getFieldVectors()) {
                        Object value = column.getObject(row);
                        values.add(value instanceof Text ? value.toString() : value);
                    }
                    rows.add(values);
                }
            }
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        return rows;
    }

    public static List<Object> values(ArrowReader reader, String column) throws IOException {
        try (reader) {
            List<Object> values = new ArrayList<>();
            while (reader.loadNextBatch()) {
                FieldVector vector = reader.getVectorSchemaRoot().getVector(column);
                for (int i = 0; i < vector.getValueCount(); i++) {
                    values.add(vector.getObject(i));
                }
            }
            return values;
        }
    }

    public static void withStream(VectorSchemaRoot batch, Consumer<ArrowArrayStream> use) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ArrowStreamWriter writer = new ArrowStreamWriter(batch, null, bytes)) {
            writer.writeBatch();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(ALLOCATOR)) {
            Data.exportArrayStream(
                    ALLOCATOR,
                    new ArrowStreamReader(new ByteArrayInputStream(bytes.toByteArray()), ALLOCATOR),
                    stream);
            use.accept(stream);
        }
    }

    public LanceJudge createBTree(String column) {
        IndexParams btree =
                IndexParams.builder()
                        .setScalarIndexParams(ScalarIndexParams.create("btree"))
                        .build();
        run(
                dataset ->
                        dataset.createIndex(
                                IndexOptions.builder(List.of(column), IndexType.BTREE, btree)
                                        .replace(true)
                                        .build()));
        return this;
    }

    public String explain(String filter) {
        try (Dataset dataset = open()) {
            return values(
                            dataset.sql("EXPLAIN SELECT id FROM t WHERE " + filter)
                                    .tableName("t")
                                    .intoBatchRecords(),
                            "plan")
                    .toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Rewrites a btree segment's lookup file with other metadata. */
    public static void setLookupMetadata(String segment, Map<String, String> metadata)
            throws Exception {
        setMetadata(segment + "/page_lookup.lance", metadata);
    }

    public static void setMetadata(String file, Map<String, String> metadata) throws Exception {
        try (LanceFileWriter writer = LanceFileWriter.open(file, ALLOCATOR, null);
                LanceFileReader reader = LanceFileReader.open(file, ALLOCATOR);
                ArrowReader rows = reader.readAll(null, null, 8192)) {
            while (rows.loadNextBatch()) {
                writer.write(rows.getVectorSchemaRoot());
            }
            writer.addSchemaMetadata(metadata);
        }
    }

    public void removeOldVersions() {
        run(
                dataset ->
                        dataset.cleanupWithPolicy(
                                CleanupPolicy.builder()
                                        .withBeforeVersion(dataset.version())
                                        .build()));
    }

    public static List<Long> range(long from, long to) {
        return LongStream.range(from, to).boxed().toList();
    }

    public static RowType rowType(String fields) {
        return (RowType)
                LogicalTypeParser.parse("ROW<" + fields + ">", LanceJudge.class.getClassLoader());
    }
}
