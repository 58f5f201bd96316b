package io.chunkwise.bucket.rows;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/** Keeps the order of the keys, and within each brings rows of the same group together. */
@Internal
public final class RegroupedRows extends KeyedRows {

    /** Small keys are sorted many at a time, because a sort is costly to set up. */
    private static final int ROWS_PER_SORT = 4096;

    private final KeyedRows input;
    private final RowType type;
    private final Grouping grouping;
    private final ByteBudget budget;
    private final SpillFolder spills;

    private @Nullable SortedRows stretch;
    private boolean inputLeft;

    public RegroupedRows(
            KeyedRows input, RowType type, List<Integer> columns, Workspace workspace) {
        this.input = input;
        this.type = type;
        this.grouping = new Grouping(type, columns);
        this.budget = workspace.takeBudget();
        this.spills = workspace.spills();
    }

    @Override
    public boolean advance() throws IOException {
        if (stretch == null) {
            inputLeft = input.advance();
        }
        while (stretch == null || !stretch.advance()) {
            if (!inputLeft) {
                return false;
            }
            close();
            stretch = new SortedRows(type, budget, spills);
            fill(stretch);
        }
        return standOn(stretch, stretch.row());
    }

    @Override
    public void close() throws IOException {
        if (stretch != null) {
            stretch.close();
        }
    }

    private void fill(SortedRows sort) throws IOException {
        boolean keyGoesOn = true;
        for (long rows = 0; inputLeft && (keyGoesOn || rows < ROWS_PER_SORT); rows++) {
            int length = grouping.take(input.row()).getSizeInBytes();
            sort.add(input, grouping.bytes(), length);
            long prefix = input.prefix();
            byte[] rest = input.rest();
            inputLeft = input.advance();
            keyGoesOn = input.hasKey(prefix, rest);
        }
    }
}
