package io.chunkwise.bucket.batch;

import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.rows.KeyBuffer;
import io.chunkwise.bucket.rows.KeyedRows;
import io.chunkwise.bucket.rows.RowKey;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.expression.eval.GeneratedFunctions;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.testing.Seeds;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The operators against plain loops over lists, with keys that go on across batches of any size.
 */
class KeyedBatchesTest {

    private static final RowType ROW = RowType.of(new BigIntType(), new BigIntType());
    private static final RowType PAIR =
            RowType.of(new BigIntType(), new BigIntType(), new BigIntType(), new BigIntType());
    private static final Comparator<Item> BY_KEY =
            Comparator.comparing(Item::key, Comparator.nullsFirst(Comparator.naturalOrder()));

    private final ByteBudget budget = new ByteBudget(8 << 10);
    private final GeneratedFunctions functions =
            new GeneratedFunctions(getClass().getClassLoader());
    private SpillFolder spills;

    private record Item(Long key, Long value) {}

    @BeforeEach
    void makeFolder(@TempDir Path folder) {
        spills =
                SpillFolder.of(new Configuration().set(CoreOptions.TMP_DIRS, folder.toString()), 0);
    }

    static LongStream seeds() {
        return Seeds.stream(12).asLongStream();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aMergeIsAStableSort(long seed) throws IOException {
        Random random = new Random(seed);
        List<List<Item>> runs =
                Stream.generate(() -> items(random, random.nextInt(3) * 800))
                        .limit(2 + random.nextInt(6))
                        .toList();

        KeyedBatches merged =
                MergedBatches.of(
                        ROW, runs.stream().map(run -> batches(run, seed, random)).toList());

        assertThat(read(merged))
                .isEqualTo(
                        runs.stream()
                                .flatMap(List::stream)
                                .sorted(BY_KEY)
                                .map(item -> Arrays.asList(item.key, item.value))
                                .toList());
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void rowsAreSortedWithinEachKey(long seed) throws IOException {
        Random random = new Random(seed);
        List<Item> items = items(random, 3000);
        SortKey descending = SortKey.of(ROW, List.of(new SortKey.OrderedColumn(1, true, true)));

        try (KeyedBatches ordered =
                new OrderedBatches(batches(items, seed, random), descending, budget, spills)) {
            assertThat(read(ordered))
                    .isEqualTo(
                            items.stream()
                                    .sorted(
                                            BY_KEY.thenComparing(
                                                    Item::value, Comparator.reverseOrder()))
                                    .map(item -> Arrays.asList(item.key, item.value))
                                    .toList());
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aMergeJoinIsANestedLoopInKeyOrder(long seed) throws IOException {
        Random random = new Random(seed);
        for (JoinShape.Kind kind : JoinShape.Kind.values()) {
            boolean matchesNulls = random.nextBoolean();
            boolean tested = random.nextBoolean();
            List<Item> left = items(random, 0);
            List<Item> right = items(random, random.nextInt(3) * 1024);
            Expression less =
                    Expression.Call.test(
                            Operation.LESS,
                            new Expression.Reference(1, new BigIntType()),
                            new Expression.Reference(3, new BigIntType()));
            boolean pairs = kind != JoinShape.Kind.SEMI && kind != JoinShape.Kind.ANTI;
            RowType type = pairs ? PAIR : ROW;

            List<List<Long>> actual;
            try (KeyBuffer buffer = new KeyBuffer(ROW, budget, spills)) {
                actual =
                        read(
                                new MergeJoinBatches(
                                        batches(left, seed, random),
                                        batches(right, seed, random),
                                        new JoinShape(kind, true, tested ? less : null, type),
                                        matchesNulls,
                                        buffer,
                                        functions));
            }

            List<List<Long>> expected =
                    nestedLoop(
                            kind,
                            left,
                            right,
                            (one, other) ->
                                    Objects.equals(one.key, other.key)
                                            && (matchesNulls || one.key != null)
                                            && (!tested || one.value < other.value));
            assertThat(counts(actual)).isEqualTo(counts(expected));
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void anInnerJoinFindsTheOnePartnerOfEachRow(long seed) throws IOException {
        Random random = new Random(seed);
        long spacing = seed % 4 == 0 ? 1L << 55 : 1;
        List<Item> left =
                random.longs(900, -250, 250)
                        .sorted()
                        .mapToObj(key -> new Item(key * spacing, random.nextLong()))
                        .toList();
        List<Item> right =
                random.longs(400, -250, 250)
                        .distinct()
                        .sorted()
                        .mapToObj(key -> new Item(key * spacing, key))
                        .toList();
        JoinShape shape = new JoinShape(JoinShape.Kind.INNER, true, null, PAIR);

        try (KeyBuffer buffer = new KeyBuffer(ROW, budget, spills)) {
            assertThat(
                            read(
                                    new MergeJoinBatches(
                                            batches(left, seed, random),
                                            batches(right, seed, random),
                                            shape,
                                            false,
                                            buffer,
                                            functions)))
                    .isEqualTo(
                            nestedLoop(
                                    shape.kind(),
                                    left,
                                    right,
                                    (one, other) -> one.key.equals(other.key)));
        }
    }

    private static List<List<Long>> nestedLoop(
            JoinShape.Kind kind,
            List<Item> left,
            List<Item> right,
            BiPredicate<Item, Item> matches) {
        List<List<Long>> rows = new ArrayList<>();
        for (Item one : left) {
            List<Item> partners = right.stream().filter(other -> matches.test(one, other)).toList();
            if (kind == JoinShape.Kind.SEMI || kind == JoinShape.Kind.ANTI) {
                if (partners.isEmpty() == (kind == JoinShape.Kind.ANTI)) {
                    rows.add(Arrays.asList(one.key, one.value));
                }
            } else if (partners.isEmpty() && kind != JoinShape.Kind.INNER) {
                rows.add(Arrays.asList(one.key, one.value, null, null));
            } else {
                partners.forEach(
                        other ->
                                rows.add(
                                        Arrays.asList(one.key, one.value, other.key, other.value)));
            }
        }
        if (kind == JoinShape.Kind.FULL) {
            right.stream()
                    .filter(other -> left.stream().noneMatch(one -> matches.test(one, other)))
                    .forEach(other -> rows.add(Arrays.asList(null, null, other.key, other.value)));
        }
        return rows;
    }

    private static Map<List<Long>, Long> counts(List<List<Long>> rows) {
        return rows.stream().collect(Collectors.groupingBy(row -> row, Collectors.counting()));
    }

    /**
     * Up to 80 sorted rows with keys that are NULL, near and far apart, and more rows of one of
     * them.
     */
    private static List<Item> items(Random random, int ofHotKey) {
        List<Long> keys =
                Arrays.asList(
                        null,
                        Long.MIN_VALUE,
                        Long.MIN_VALUE + 1,
                        -1L,
                        0L,
                        1L,
                        2L,
                        3L,
                        5L,
                        8L,
                        1L << 50,
                        (1L << 50) + 1,
                        Long.MAX_VALUE);
        Supplier<Long> key = () -> keys.get(random.nextInt(keys.size()));
        Long hot = key.get();
        return Stream.concat(
                        Stream.generate(key).limit(random.nextInt(5) * 20L),
                        Collections.nCopies(ofHotKey, hot).stream())
                .map(each -> new Item(each, random.nextLong(1000)))
                .sorted(BY_KEY)
                .toList();
    }

    /** Also proves that the rows come in the order of their keys. */
    private static List<List<Long>> read(KeyedBatches batches) throws IOException {
        List<List<Long>> all = new ArrayList<>();
        KeyedRows rows = new BatchRows(batches);
        long prefix = Long.MIN_VALUE;
        byte[] rest = {};
        while (rows.advance()) {
            assertThat(KeyedRows.compare(prefix, rest, rows.prefix(), rows.rest())).isNotPositive();
            prefix = rows.prefix();
            rest = rows.rest();
            RowData row = rows.row();
            all.add(
                    IntStream.range(0, row.getArity())
                            .mapToObj(at -> row.isNullAt(at) ? null : row.getLong(at))
                            .toList());
        }
        return all;
    }

    /**
     * With an odd seed the keys are bytes with a long common start, as those of several columns
     * are.
     */
    private static KeyedBatches batches(List<Item> items, long seed, Random random) {
        RowKey rowKey =
                new RowKey(
                        RowType.of(new BigIntType(), new BigIntType()),
                        seed % 2 == 0 ? List.of("f1") : List.of("f0", "f1"));
        int longest = 1 << random.nextInt(10);
        return new KeyedBatches(ROW) {
            private final BatchKeys keys = new BatchKeys();
            private int from;
            private int to;

            @Override
            public long rowBytes() {
                return BATCH_BYTES / 50;
            }

            @Override
            protected int nextBatch() throws IOException {
                from = to;
                to = Math.min(items.size(), from + 1 + random.nextInt(longest));
                keys.reset(to - from);
                for (int at = from; at < to; at++) {
                    rowKey.setRow(GenericRowData.of(7L, items.get(at).key));
                    keys.set(at - from, rowKey.prefix(), rowKey.rest());
                }
                return to - from;
            }

            @Override
            protected Vector computeColumn(int position, Vector into) {
                for (int at = from; at < to; at++) {
                    into.set(at - from, position == 0 ? items.get(at).key : items.get(at).value);
                }
                return into;
            }

            @Override
            protected BatchKeys computeKeys(BatchKeys into) {
                return keys;
            }
        };
    }
}
