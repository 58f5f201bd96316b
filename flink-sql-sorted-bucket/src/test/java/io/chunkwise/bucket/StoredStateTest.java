package io.chunkwise.bucket;

import io.chunkwise.bucket.filter.RowFilter;
import io.chunkwise.bucket.filter.RowFilters;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.Bucketing;
import io.chunkwise.bucket.layout.CommitLog;
import io.chunkwise.bucket.layout.TableFiles;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.scan.BucketScan;
import io.chunkwise.bucket.scan.FilePart;
import io.chunkwise.bucket.scan.TableRead;
import io.chunkwise.bucket.sink.SortedBucketSink;
import io.chunkwise.bucket.sink.StagedFiles;
import io.chunkwise.bucket.source.BucketSplit;
import io.chunkwise.bucket.source.SortedBucketSource;
import io.chunkwise.core.commit.Commit;
import io.chunkwise.core.source.Backlog;
import io.chunkwise.core.source.PullState;

import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.RowType;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Samples of version 1 of all that is stored. They must stay readable, and never be edited. */
class StoredStateTest {

    private static final BucketFile FILE = new BucketFile("a", 32);
    private static final String FILE_BYTES = "0001 61 0000000000000020 ";

    private static final BucketSplit SPLIT =
            new BucketSplit(3, 9, List.of(List.of(new FilePart(FILE, 4, 16))), 5);
    private static final String SPLIT_BYTES =
            "00000003 00000009 0000000000000005 00000001 00000001 "
                    + FILE_BYTES
                    + "0000000000000004 0000000000000010 ";

    @TempDir Path root;

    private BucketTable table;

    @BeforeEach
    void declare() {
        table = TestTable.longs(root, 1).build();
    }

    @Test
    void theSourcesCheckpoint() throws IOException {
        SortedBucketSource<?> source = SortedBucketSource.of(table);
        String listOfSplit = "00000001 00000001 00000033 " + SPLIT_BYTES;

        assertSample(source.getSplitSerializer(), SPLIT, SPLIT_BYTES);
        assertSample(
                source.getEnumeratorCheckpointSerializer(),
                new PullState<>(List.of(SPLIT), new Backlog<>(true, List.of(SPLIT))),
                listOfSplit + "00000001 00000040 01 " + listOfSplit);
    }

    /** A split holds it, and a restore is refused if it differs. */
    @Test
    void aScansFingerprint() {
        RowFilter filter =
                new RowFilter.AnyOf(
                        List.of(
                                new RowFilter.NullTest("k", true),
                                new RowFilter.Comparison(
                                        "v", new BigIntType(), "7", true, false, false)));
        TableRead read =
                TableRead.of(table).withFilters(RowFilter.ALL_ROWS, filter).withOrder(List.of("k"));

        assertThat(new BucketScan(List.of(read), 1, 1).fingerprint()).isEqualTo(0xd8800427);
    }

    /** In release 0.1.0 this filter skipped no row group, and its savepoints count on that. */
    @Test
    void aNegatedBooleanStaysOutOfTheFingerprint() {
        RowType columns = RowType.of(new BooleanType());
        CallExpression notFlag =
                CallExpression.permanent(
                        BuiltInFunctionDefinitions.NOT,
                        List.of(new FieldReferenceExpression("f0", DataTypes.BOOLEAN(), 0, 0)),
                        DataTypes.BOOLEAN());

        assertThat(RowFilters.forRowGroups(columns).translate(notFlag))
                .isEqualTo(RowFilter.ALL_ROWS);
        assertThat(RowFilters.forFiles(columns).translate(notFlag))
                .isNotEqualTo(RowFilter.ALL_ROWS);
    }

    @Test
    void theSinksCheckpoint() throws IOException {
        SortedBucketSink sink = SortedBucketSink.appendTo(table);

        String released = "0001 78 00000001 " + FILE_BYTES + "00000001 0000 0001 66";
        Commit<StagedFiles> commit =
                sink.getCommittableSerializer()
                        .deserialize(1, HexFormat.of().parseHex(released.replace(" ", "")));

        assertThat(commit.sink()).isEqualTo("x");
        assertSample(
                sink.getWriteResultSerializer(),
                commit.results().get(0),
                "00000001 "
                        + FILE_BYTES
                        + "0000000000000000 01 00000001 0000 0001 66 00000001 01 00000000");
    }

    @Test
    void theRecordOfTheBucketing() throws IOException {
        TableFolder folder = new TableFolder(table.path());
        Path file = root.resolve("_bucketing.json");
        Files.writeString(
                file,
                """
                {"version": 1, "buckets": 1, "bucketColumns": [{"name": "k", "type": "BIGINT"}],
                 "sortColumns": ["k"], "partitionColumns": []}""");

        assertThat(TableFiles.check(table, List.of(), true).recorded()).isTrue();
        Files.writeString(file, "{\"version\": 2}");
        assertThatThrownBy(() -> Bucketing.read(folder))
                .hasMessageContainingAll(file.toString(), "has version 2", "versions up to 1");
    }

    @Test
    void anEntryOfTheLog() throws IOException {
        CommitLog log = new CommitLog(new TableFolder(table.path()));
        Files.createFile(root.resolve("q_00000.parquet"));
        Path file =
                Files.createDirectories(root.resolve("_chunkwise/log"))
                        .resolve("000000000000000001.json");
        Files.writeString(
                file,
                """
                {"version": 1, "id": "x", "keepUntil": 5,
                 "added": {"p_00000.parquet": 9}, "removed": ["q_00000.parquet"]}""");

        assertThat(log.files()).containsExactly(new BucketFile("p_00000.parquet", 9));
        Files.writeString(file, "{\"version\": 4}");
        assertThatThrownBy(log::files)
                .hasMessageContainingAll(file.toString(), "has version 4", "versions 1 and 3");
    }

    /** A checkpoint's commit finds its files by this. */
    @Test
    void thePlaceOfAStagedFile() throws IOException {
        assertThat(TableFolder.stagedKey("a"))
                .isEqualTo("_chunkwise/staged/0cc175b9-c0f1-36a8-b1c3-99e269772661");
    }

    private static <T> void assertSample(
            SimpleVersionedSerializer<T> serializer, T value, String hex) throws IOException {
        byte[] sample = HexFormat.of().parseHex(hex.replace(" ", ""));
        assertThat(serializer.deserialize(1, sample)).isEqualTo(value);
        assertThat(serializer.serialize(value)).isEqualTo(sample);
        assertThatThrownBy(() -> serializer.deserialize(2, sample))
                .hasMessageContainingAll("has version 2", "versions up to 1");
    }
}
