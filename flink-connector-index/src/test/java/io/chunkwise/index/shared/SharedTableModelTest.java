package io.chunkwise.index.shared;

import io.chunkwise.testing.Project;
import io.chunkwise.testing.Seeds;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Another writer does all that Lance's API offers, between and during our own steps. After each
 * step, Lance's indexed queries and our reads must equal a plain model of the rows.
 *
 * <p>To add an operation, add a constant to {@link TheirOperation} or {@link OurOperation} that
 * changes both the table and the {@link TableModel}.
 */
class SharedTableModelTest {

    private static final int STEPS = 50;
    private static final List<String> FORMATS = List.of("2.1", "2.0", "2.2");

    @TempDir Path folder;

    static IntStream seeds() {
        return Seeds.stream(1);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyQueryMatchesTheModelAfterEveryStep(int seed) throws Exception {
        run(seed);
    }

    static IntStream moreSeeds() {
        return IntStream.range(1000, 1008);
    }

    @Tag(Project.CONFORMANCE)
    @ParameterizedTest
    @MethodSource("moreSeeds")
    void theSameWithMoreSeeds(int seed) throws Exception {
        run(seed);
    }

    private void run(int seed) throws Exception {
        Random random = new Random(seed * 7919L);
        List<String> history = new ArrayList<>();
        try (SharedTable table =
                new SharedTable(folder, FORMATS.get(seed % FORMATS.size()), random)) {
            Runnable theirs =
                    () -> {
                        TheirOperation operation =
                                pick(TheirOperation.values(), next -> next.weight, random);
                        history.add("their " + operation);
                        operation.action.accept(table);
                    };
            for (int step = 0; step < STEPS; step++) {
                if (random.nextInt(5) < 2) {
                    theirs.run();
                } else {
                    OurOperation operation =
                            pick(OurOperation.values(), next -> next.weight, random);
                    history.add("our " + operation + " (");
                    operation.action.run(table, random.nextBoolean() ? theirs : () -> {});
                    history.add(")");
                }
                table.model.remember(table.lance.version());
                table.check();
            }
            table.follower.catchUp(() -> {});
        } catch (Exception | AssertionError e) {
            throw new AssertionError("Seed " + seed + " failed after " + history, e);
        }
    }

    private static <T> T pick(T[] choices, ToIntFunction<T> weight, Random random) {
        List<T> weighted =
                Stream.of(choices)
                        .flatMap(
                                choice ->
                                        Collections.nCopies(weight.applyAsInt(choice), choice)
                                                .stream())
                        .toList();
        return weighted.get(random.nextInt(weighted.size()));
    }
}
