package io.chunkwise.expression.vector;

import org.apache.flink.annotation.Internal;

import java.util.Arrays;

/**
 * A source column laid out over other axes. Its values are repeated along the axes that the source
 * lacks, and gathered along an axis that picks cells. They are copied one run of consecutive cells
 * at a time; see {@link CellMapping}.
 */
@Internal
public final class MappedColumn extends BatchColumn {
    private final BatchColumn source;
    private final CellMapping mapping;

    public MappedColumn(BatchColumn source, Axes target) {
        super(target, source.type());
        this.source = source;
        this.mapping = new CellMapping(source.axes(), target);
    }

    /**
     * A move along an axis that the source lacks changes nothing, so a constant is filled in once.
     */
    @Override
    long version() {
        return source.version() + axes().reshapes();
    }

    @Override
    protected Vector compute(Vector into) {
        Vector from = source.values();
        mapping.update();
        int[] starts = mapping.starts();
        int length = mapping.runLength();
        if (from.size == into.size
                && length == into.size
                && (length == 1 || mapping.kind() == CellMapping.RunKind.CONSECUTIVE)) {
            return from;
        }
        into.flagged = from.flagged;
        into.failure = from.failure;
        for (int run = 0; run < starts.length; run++) {
            switch (mapping.kind()) {
                case CONSECUTIVE -> copy(from, starts[run], into, run * length, length);
                case REPEATED -> repeat(from, starts[run], into, run * length, length);
                case INDEXED ->
                        pick(from, starts[run], mapping.indexes(), into, run * length, length);
            }
        }
        return into;
    }

    private static void copy(Vector from, int start, Vector into, int at, int length) {
        switch (from.kind) {
            case LONGS -> System.arraycopy(from.longs, start, into.longs, at, length);
            case DOUBLES -> System.arraycopy(from.doubles, start, into.doubles, at, length);
            case OBJECTS -> System.arraycopy(from.objects, start, into.objects, at, length);
        }
        if (from.flagged) {
            System.arraycopy(from.flags, start, into.flags, at, length);
        }
    }

    private static void repeat(Vector from, int start, Vector into, int at, int length) {
        switch (from.kind) {
            case LONGS -> Arrays.fill(into.longs, at, at + length, from.longs[start]);
            case DOUBLES -> Arrays.fill(into.doubles, at, at + length, from.doubles[start]);
            case OBJECTS -> Arrays.fill(into.objects, at, at + length, from.objects[start]);
        }
        if (from.flagged) {
            Arrays.fill(into.flags, at, at + length, from.flags[start]);
        }
    }

    private static void pick(
            Vector from, int start, int[] indexes, Vector into, int at, int length) {
        switch (from.kind) {
            case LONGS -> {
                for (int i = 0; i < length; i++) {
                    into.longs[at + i] = from.longs[start + indexes[i]];
                }
            }
            case DOUBLES -> {
                for (int i = 0; i < length; i++) {
                    into.doubles[at + i] = from.doubles[start + indexes[i]];
                }
            }
            case OBJECTS -> {
                for (int i = 0; i < length; i++) {
                    into.objects[at + i] = from.objects[start + indexes[i]];
                }
            }
        }
        for (int i = 0; from.flagged && i < length; i++) {
            into.flags[at + i] = from.flags[start + indexes[i]];
        }
    }
}
