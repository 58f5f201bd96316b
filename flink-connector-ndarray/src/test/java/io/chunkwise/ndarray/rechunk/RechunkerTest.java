package io.chunkwise.ndarray.rechunk;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.testing.Seeds;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;

class RechunkerTest {

    private static final ElementType INT32 = new ElementType(ElementType.Kind.INT, Integer.BYTES);
    private static final CellKind KIND =
            new CellKind(INT32, Cells.repeating(new byte[] {-1, -1, -1, -1}, 0));

    @TempDir Path folder;

    /** Each cell holds its indexes as digits. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Numbered(int[] chunk, LongAdder chunksRead) implements CellSource {

        @Override
        public long decodedLength(int axis, long start, long end) {
            return CellSource.inWholeChunks(start, end, chunk[axis]);
        }

        @Override
        public void read(Box box, Patch.Consumer consumer) throws IOException {
            Box chunks = box.tiles(chunk);
            for (long number = 0; number < chunks.size(); number++) {
                chunksRead.increment();
                long[] origin = chunks.get(number);
                Arrays.setAll(origin, axis -> origin[axis] * chunk[axis]);
                Cells cells = Cells.allocate(INT32, chunk);
                Patch patch = new Patch(origin, chunk, List.of(cells));
                Box own = patch.box();
                for (int cell = 0; cell < own.size(); cell++) {
                    INT32.putLong(cells.bytes(), cell * Integer.BYTES, label(own.get(cell)));
                }
                consumer.accept(patch);
            }
        }
    }

    @Test
    void everyCellReachesItsPlaceInMemoryAndThroughDisk() throws Exception {
        for (int seed : Seeds.stream(60).toArray()) {
            Random random = new Random(seed);
            List<Integer> order = new ArrayList<>(List.of(0, 1, 2));
            Collections.shuffle(order, random);
            List<List<Integer>> sources = new ArrayList<>();
            List<AxisMap> maps = new ArrayList<>();
            for (int axis : order) {
                // The source's index at each place; -1 is a gap.
                List<Integer> indexes =
                        IntStream.range(0, 1 + random.nextInt(12))
                                .map(index -> random.nextInt(8) == 0 ? -1 : index)
                                .boxed()
                                .collect(Collectors.toCollection(ArrayList::new));
                switch (random.nextInt(3)) {
                    case 0 -> Collections.reverse(indexes);
                    case 1 -> Collections.shuffle(indexes, random);
                    default -> {}
                }
                sources.add(indexes);
                maps.add(
                        AxisMap.of(
                                axis,
                                IntStream.range(0, indexes.size())
                                        .map(indexes::indexOf)
                                        .toArray()));
            }
            CellSource cells =
                    new PlacedCells(
                            new Numbered(random.ints(3, 1, 6).toArray(), new LongAdder()), maps);
            List<Long> shape = sources.stream().map(indexes -> (long) indexes.size()).toList();
            List<Integer> tile = random.ints(3, 1, 6).boxed().toList();
            TileGroups groups =
                    new TileGroups(
                            shape,
                            tile,
                            random.ints(3, 1, 4).boxed().toList(),
                            random.nextBoolean());
            Box whole = new Box(shape.stream().map(length -> IndexRanges.of(0, length)).toList());
            LongAdder seen = new LongAdder();
            String name = "seed " + seed;
            write(
                    cells,
                    groups,
                    (position, variables, blank) -> {
                        Box own = whole.within(position, groups.tileShape());
                        for (long number = 0; number < own.size(); number++, seen.increment()) {
                            long[] place = own.get(number);
                            long[] source = new long[3];
                            int[] inTile = new int[3];
                            for (int axis = 0; axis < 3; axis++) {
                                source[order.get(axis)] = sources.get(axis).get((int) place[axis]);
                                inTile[axis] = (int) place[axis] % tile.get(axis);
                            }
                            Cells cell = variables.get(0).from(inTile);
                            assertThat(INT32.longAt(cell.bytes(), cell.offset()))
                                    .as(name)
                                    .isEqualTo(
                                            LongStream.of(source).anyMatch(index -> index < 0)
                                                    ? -1
                                                    : label(source));
                        }
                    });
            assertThat(seen.sum()).as(name).isEqualTo(whole.size());
        }
    }

    @Test
    void goesThroughDiskOnlyWhereMemoryWouldMeanReadingAgainAndAgain() throws Exception {
        Numbered maps = new Numbered(new int[] {1, 40, 40}, new LongAdder());
        List<Long> shape = List.of(50L, 40L, 40L);
        List<Integer> series = List.of(50, 2, 2);
        long allBytes = 50 * 40 * 40 * Integer.BYTES;

        assertThat(TileGroups.plan(maps, shape, series, Integer.BYTES, allBytes, 1))
                .isEqualTo(new TileGroups(shape, series, List.of(1, 20, 20), false));
        assertThat(TileGroups.plan(maps, shape, series, Integer.BYTES, allBytes / 2, 1).spills())
                .isFalse();
        assertThat(
                        TileGroups.plan(maps, shape, List.of(1, 40, 40), Integer.BYTES, allBytes, 2)
                                .group())
                .containsOnly(1);

        TileGroups tight = TileGroups.plan(maps, shape, series, Integer.BYTES, allBytes / 50, 1);
        assertThat(tight.spills()).isTrue();
        write(maps, tight, (position, variables, blank) -> assertThat(blank).isFalse());
        assertThat(maps.chunksRead().sum()).isEqualTo(50);
        assertThat(folder).isEmptyDirectory();
    }

    private void write(CellSource cells, TileGroups groups, Rechunker.TileConsumer consumer)
            throws Exception {
        try (SpillFolder scratch = new SpillFolder(folder)) {
            for (long group = 0; group < groups.count(); group++) {
                new Rechunker(cells, List.of(KIND), groups, scratch)
                        .write(group, new ByteBudget(1 << 16), consumer);
            }
        }
    }

    private static long label(long[] index) {
        return index[0] * 10_000 + index[1] * 100 + index[2];
    }
}
