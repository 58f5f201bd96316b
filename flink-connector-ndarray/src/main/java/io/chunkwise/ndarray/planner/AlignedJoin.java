package io.chunkwise.ndarray.planner;

import io.chunkwise.core.io.Storage;
import io.chunkwise.expression.plan.BatchPlan;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.plan.Step;
import io.chunkwise.ndarray.batch.AlignedDataset;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.scan.AlignedTable;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.scan.Selector;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.planner.rules.DeclinedException;
import io.chunkwise.planner.rules.ExpressionTranslator;

import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.RowType;

import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.SqlTypeName;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Plans a join with a second array table, whose cells a reader finds by their coordinates. */
final class AlignedJoin {
    /**
     * A block of the scan may need this many cells of the other table, or {@link
     * #MOST_BLOCKS_PER_BLOCK} of that table's blocks if that is more.
     */
    private static final long MOST_CELLS_PER_BLOCK = 16 << 20;

    private static final int MOST_BLOCKS_PER_BLOCK = 4;

    private final JoinSides sides;
    private final Chain scanned;
    private final Chain other;
    private final ExpressionTranslator translator;
    private final Storage storage = new Storage();

    /**
     * The equalities that became links between dimensions. Matched cells always satisfy them, so
     * they need no test.
     */
    private final List<JoinSides.Equality> linkedEqualities = new ArrayList<>();

    AlignedJoin(JoinSides sides, Chain scanned, Chain other, ExpressionTranslator translator) {
        this.sides = sides;
        this.scanned = scanned;
        this.other = other;
        this.translator = translator;
    }

    Chain plan() throws DeclinedException {
        if (other.hasJoins() || !other.source().survey().single()) {
            throw new DeclinedException("one side is a collection, or a join itself");
        }
        try {
            Grid grid = other.source().survey().grids().get(0);
            AlignedTable table =
                    new AlignedTable(
                            other.source().spec(),
                            other.source().pin(),
                            scanned.names().size(),
                            sides.kind() == Step.JoinKind.INNER
                                    || sides.kind() == Step.JoinKind.SEMI,
                            links(grid));
            requireSmallBlocks(grid, table);
            return chain(table);
        } catch (IOException | RuntimeException e) {
            // A dataset with repeated keys throws too. If the data cannot be read, Flink's own join
            // will report that.
            throw new DeclinedException(String.valueOf(e.getMessage()));
        }
    }

    private List<AlignedTable.Link> links(Grid grid) throws DeclinedException, IOException {
        List<Column> columns = other.columnsIn(grid);
        int[] chunkShape =
                ScanPlan.of(storage, grid, other.source().spec()).numbering().blockShape();
        List<AlignedTable.Link> links = new ArrayList<>();
        for (Dimension dimension : grid.dimensions()) {
            List<Expression> scanKeys = new ArrayList<>();
            List<Expression> alignedKeys = new ArrayList<>();
            for (JoinSides.Equality equality : sides.equalities()) {
                Expression scanKey = translator.translate(scanned.fields().get(equality.scanned()));
                Expression ownKey = translator.translate(other.fields().get(equality.other()));
                if (Analysis.dimensionsOf(List.of(ownKey), columns).equals(List.of(dimension))
                        && isAlongOneAxis(other, List.of(ownKey))
                        && isAlongOneAxis(scanned, Chain.concat(scanKeys, List.of(scanKey)))) {
                    scanKeys.add(scanKey);
                    alignedKeys.add(ownKey);
                    linkedEqualities.add(equality);
                }
            }
            if (!scanKeys.isEmpty()) {
                links.add(
                        new AlignedTable.Link(
                                List.copyOf(scanKeys),
                                List.copyOf(alignedKeys),
                                chunkShape[grid.dimensions().indexOf(dimension)]));
            } else if (dimension.length() != 1) {
                throw new DeclinedException(
                        "it equates no coordinate along '"
                                + dimension.name()
                                + "' with a coordinate of the other side");
            }
        }
        return List.copyOf(links);
    }

    private static boolean isAlongOneAxis(Chain chain, List<Expression> keys) {
        return keys.stream()
                        .flatMapToInt(Expression::columns)
                        .allMatch(
                                number ->
                                        chain.isScanColumnThat(
                                                number,
                                                (grid, column) -> Selector.canPrune(column)))
                && chain.source().survey().grids().stream()
                        .map(grid -> Analysis.dimensionsOf(keys, chain.columnsIn(grid)))
                        .allMatch(
                                dimensions ->
                                        dimensions.size() <= 1
                                                && Box.whole(dimensions).size()
                                                        <= AlignedDataset.LONGEST_AXIS);
    }

    /**
     * Declines the join if one block would need too many cells of the other table. Opening the
     * dataset also finds out whether its keys repeat.
     */
    private void requireSmallBlocks(Grid grid, AlignedTable table)
            throws DeclinedException, IOException {
        AlignedDataset dataset =
                new AlignedDataset(
                        storage,
                        grid,
                        table,
                        ShortcutUtils.unwrapContext(sides.join()).getClassLoader());
        ScanSpec spec =
                scanned.source()
                        .spec()
                        .withAnalysis(
                                new Analysis(
                                        new BatchPlan(List.of(), new Result.Rows(List.of())),
                                        RowType.of(),
                                        List.of(table)));
        long otherBlockCells =
                table.links().stream()
                        .mapToLong(AlignedTable.Link::chunkLength)
                        .reduce(1, Limits::product);
        for (Grid sample : scanned.source().survey().grids()) {
            if (dataset.alignWith(storage, ScanPlan.of(storage, sample, spec)).mostCellsPerBlock()
                    > Math.max(MOST_CELLS_PER_BLOCK, MOST_BLOCKS_PER_BLOCK * otherBlockCells)) {
                throw new DeclinedException("the cells that one block matches lie too far apart");
            }
        }
    }

    private Chain chain(AlignedTable table) {
        RexBuilder rex = scanned.rex();
        List<RexNode> otherFields =
                new ArrayList<>(RexUtil.shift(other.fields(), table.firstColumn()));
        // A later join can then find its keys among the scan's own coordinates.
        for (JoinSides.Equality equality : linkedEqualities) {
            RexNode key = scanned.fields().get(equality.scanned());
            if (ExpressionTranslator.typeOf(key)
                    .copy(true)
                    .equals(
                            ExpressionTranslator.typeOf(otherFields.get(equality.other()))
                                    .copy(true))) {
                otherFields.set(equality.other(), key);
            }
        }
        List<RexNode> tests =
                Chain.concat(
                        RexUtil.shift(other.filters(), table.firstColumn()),
                        sides.conditionsExcept(linkedEqualities, scanned.fields(), otherFields));
        RexNode matches =
                scanned.conjunction(
                        Chain.concat(
                                List.of(
                                        rex.makeInputRef(
                                                rex.getTypeFactory()
                                                        .createSqlType(SqlTypeName.BOOLEAN),
                                                table.matchColumn())),
                                tests));
        List<RexNode> filters =
                switch (sides.kind()) {
                    case INNER, SEMI -> tests;
                    case LEFT -> List.of();
                    case ANTI -> List.of(rex.makeCall(SqlStdOperatorTable.IS_NOT_TRUE, matches));
                };
        if (sides.kind() == Step.JoinKind.LEFT) {
            otherFields.replaceAll(
                    field -> {
                        RelDataType type =
                                rex.getTypeFactory()
                                        .createTypeWithNullability(field.getType(), true);
                        return rex.makeCall(
                                type,
                                SqlStdOperatorTable.CASE,
                                List.of(matches, field, rex.makeNullLiteral(type)));
                    });
        }
        String name =
                other.scan().relOptTable().contextResolvedTable().getIdentifier().getObjectName();
        List<String> names =
                Chain.concat(
                        scanned.names(),
                        Stream.concat(other.names().stream(), Stream.of("matches"))
                                .map(column -> name + "." + column)
                                .toList());
        String description =
                sides.describe(
                        "alignedJoin",
                        name,
                        linkedEqualities.stream()
                                .map(
                                        equality ->
                                                Chain.describe(
                                                        scanned.fields().get(equality.scanned()),
                                                        names))
                                .toList());
        return new Chain(
                scanned.scan(),
                sides.rebuild(scanned.tree(), other.tree()),
                names,
                sides.fields(scanned.fields(), otherFields),
                Chain.concat(scanned.filters(), filters),
                scanned.steps(),
                Chain.concat(scanned.alignedTables(), List.of(table)),
                Chain.concat(scanned.descriptions(), List.of(description)));
    }
}
