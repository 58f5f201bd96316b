package io.chunkwise.index.row;

import io.chunkwise.core.sink.RowWidth;
import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.lookup.DrivenLookup;
import io.chunkwise.index.maintenance.DrivenMaintenance;
import io.chunkwise.index.maintenance.MaintenanceStep;
import io.chunkwise.index.sink.LanceSink;
import io.chunkwise.index.source.LanceSource;
import io.chunkwise.testing.DrivenJob;
import io.chunkwise.testing.Project;
import io.chunkwise.testing.Seeds;
import io.chunkwise.testing.SourceDriver;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.vector.types.pojo.Field;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.Dataset;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Whatever the sink accepts, the source and a lookup read back, also after a compaction. */
class NestedRoundTripTest {

    private static final List<String> FORMATS = List.of("2.1", "2.2", "2.0");

    /** More than one of our batches, and than two of Lance's pages. */
    private static final long BYTES = 20 << 20;

    /** More than a miniblock chunk can count, in each stretch of a narrow table. */
    private static final int MOST_ROWS = 210_000;

    @TempDir Path folder;

    static IntStream seeds() {
        return Seeds.stream(2);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aRandomNestedColumnComesBack(int seed) throws Exception {
        roundTripRandom(seed);
    }

    static IntStream moreSeeds() {
        return IntStream.range(1000, 1012);
    }

    @Tag(Project.CONFORMANCE)
    @ParameterizedTest
    @MethodSource("moreSeeds")
    void theSameWithMoreSeeds(int seed) throws Exception {
        roundTripRandom(seed);
    }

    @Test
    void listsOfVectorsThatSpanPagesComeBack() throws Exception {
        IntFunction<Object> vectors =
                row ->
                        array(
                                3,
                                i ->
                                        new GenericArrayData(
                                                floats(new SplittableRandom(3L * row + i))));
        roundTrip("2.1", "ARRAY<ARRAY<FLOAT>>", 6000, vectors);
    }

    @Test
    void listsOfVectorsThatSpanPagesAreCompacted() throws Exception {
        IntFunction<Object> vectors =
                row ->
                        array(
                                3,
                                i ->
                                        new GenericArrayData(
                                                floats(new SplittableRandom(3L * row + i))));
        assertThat(roundTrip("2.1", "ARRAY<ARRAY<FLOAT>>", 2500, vectors).fragments()).isOne();
    }

    @Test
    void listsThatGiveWayToManyNullsComeBack() throws Exception {
        roundTrip(
                "2.1",
                "ARRAY<BIGINT>",
                110_000,
                row -> row >= 30_000 ? null : array(3, i -> 31L * row * row + i));
    }

    @Test
    void longStringsInARowThatMayBeNullComeBack() throws Exception {
        roundTrip(
                "2.1",
                "ROW<a ARRAY<STRING>>",
                200,
                row ->
                        row % 5 == 0
                                ? null
                                : GenericRowData.of(
                                        row % 5 == 1
                                                ? null
                                                : array(
                                                        row % 3,
                                                        i ->
                                                                StringData.fromString(
                                                                        (row + "-" + i)
                                                                                .repeat(100)))));
    }

    @Test
    void listsInARowThatMayBeNullAreCompactedOnlyIfWeWroteThem() throws Exception {
        LanceJudge lance =
                roundTrip(
                        "2.1",
                        "ROW<a ARRAY<INT>>",
                        200,
                        row -> row % 9 == 0 ? null : GenericRowData.of(array(2, i -> row)));
        assertThat(lance.fragments()).isOne();

        lance.appendIds(200, 300).appendIds(300, 400);
        try (DrivenMaintenance maintenance = new DrivenMaintenance(lance.location(), folder)) {
            assertThat(maintenance.settle(Set.of(MaintenanceStep.COMPACT_ALL))).isEmpty();
        }
    }

    @Test
    void whatLanceCouldNotReadBackIsRefused() {
        IntFunction<Object> sparse =
                row ->
                        row % 50 > 1
                                ? null
                                : GenericRowData.of(row % 50 == 1 ? null : array(2, i -> row + i));
        assertThatThrownBy(() -> roundTrip("2.1", "ROW<a ARRAY<INT>>", 2000, sparse))
                .hasStackTraceContaining("Cannot write the column 'c' to " + folder);
        assertThat(new LanceJudge(folder.resolve("t")).ids()).isEmpty();
    }

    private void roundTripRandom(int seed) throws Exception {
        Random random = new Random(seed * 7919L);
        String format = FORMATS.get(seed % FORMATS.size());
        RandomValues values = new RandomValues(random, 1 + random.nextInt(3), format.equals("2.2"));
        RowType column = LanceJudge.rowType("c " + values.declaration());
        RowWidth width = new RowWidth(column, Map.of());
        long sampleBytes = 1;
        for (int row = 0; row < 300; row++) {
            sampleBytes +=
                    width.measure(
                            GenericRowData.of(
                                    values.next(
                                            new SplittableRandom(row),
                                            row % RandomValues.STRETCHES,
                                            /* nullRows= */ true)));
        }
        int rows =
                (int)
                        Math.min(
                                random.nextInt(4) == 0 ? 3000 : MOST_ROWS,
                                BYTES * 300 / sampleBytes);
        Function<Boolean, IntFunction<Object>> withNullRows =
                nullRows ->
                        row ->
                                values.next(
                                        new SplittableRandom(row),
                                        row * RandomValues.STRETCHES / rows,
                                        nullRows);
        try {
            roundTrip(
                    format, values.declaration(), rows, withNullRows.apply(!format.equals("2.0")));
        } catch (IOException e) {
            // The refusal's advice must work.
            assertThat(e)
                    .hasStackTraceContaining("Write a ROW of NULL fields in place of the NULL.");
            assertThat(new LanceJudge(folder.resolve("t")).ids()).isEmpty();
            Dataset.drop(folder.resolve("t").toString(), Map.of());
            roundTrip(format, values.declaration(), rows, withNullRows.apply(false));
        }
    }

    /** Commits the rows in two parts, so that there is something to compact. */
    private LanceJudge roundTrip(String format, String type, int rows, IntFunction<Object> values)
            throws Exception {
        RowType columns = LanceJudge.rowType("id BIGINT, c " + type);
        LanceJudge lance =
                new LanceJudge(folder.resolve("t"))
                        .create(
                                format,
                                ArrowTypes.schemaOf(columns, Map.of())
                                        .getFields()
                                        .toArray(Field[]::new));
        long[] hashes = new long[rows];
        DrivenJob job =
                new DrivenJob(
                        LanceSink.forRowData(columns).setPath(lance.path()).build(),
                        DrivenJob.Mode.BATCH);
        try (DrivenJob.Run run = job.start(2, null)) {
            for (int row = 0; row < rows; row++) {
                Object value = values.apply(row);
                hashes[row] = RandomValues.hash(value, columns.getTypeAt(1));
                run.write(
                        row < rows - rows / 50 ? 0 : 1,
                        List.of(GenericRowData.of((long) row, value)));
            }
            run.finish();
        }
        Function<RowData, Boolean> isRight =
                row ->
                        hashes[(int) row.getLong(0)]
                                == RandomValues.hash(
                                        ((GenericRowData) row).getField(1), columns.getTypeAt(1));
        checkReads(lance, columns, rows, isRight);
        try (DrivenMaintenance maintenance = new DrivenMaintenance(lance.location(), folder)) {
            if (!maintenance.settle(Set.of(MaintenanceStep.COMPACT_ALL)).isEmpty()) {
                checkReads(lance, columns, rows, isRight);
            }
        }
        return lance;
    }

    private static void checkReads(
            LanceJudge lance, RowType columns, int rows, Function<RowData, Boolean> isRight)
            throws Exception {
        LanceSource source = LanceSource.builder().setPath(lance.path()).build();
        try (var scan = SourceDriver.start(source, 1, isRight)) {
            assertThat(
                            scan.finishAll().stream()
                                    .collect(
                                            Collectors.groupingBy(
                                                    right -> right, Collectors.counting())))
                    .as("rows of %s by whether they are right", columns)
                    .isEqualTo(Map.of(true, (long) rows));
        }
        List<Long> keys =
                LongStream.range(0, 100).map(i -> i * rows / 100).distinct().boxed().toList();
        try (DrivenLookup lookup = new DrivenLookup(lance.location(), columns, 0)) {
            assertThat(lookup.find(keys)).hasSameSizeAs(keys).allMatch(isRight::apply);
        }
    }

    private static ArrayData array(int length, IntFunction<Object> elements) {
        return new GenericArrayData(IntStream.range(0, length).mapToObj(elements).toArray());
    }

    private static float[] floats(SplittableRandom random) {
        float[] floats = new float[768];
        for (int i = 0; i < floats.length; i++) {
            floats[i] = random.nextFloat();
        }
        return floats;
    }
}
