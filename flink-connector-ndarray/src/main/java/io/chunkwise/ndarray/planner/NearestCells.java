package io.chunkwise.ndarray.planner;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.Sampler;
import io.chunkwise.ndarray.function.Nearest;
import io.chunkwise.ndarray.function.SnapToAxis;
import io.chunkwise.ndarray.scan.AxisValues;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.TableBinding;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;

import org.apache.calcite.avatica.util.ByteString;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Turns {@code NEAREST(lat, 51.5)} into {@code lat = snap(51.5, the axis)}. Flink folds that into a
 * filter for a literal, and into a join's key for a table of points. Both prune chunks as any other
 * equality does, and both run by rows too.
 */
@Internal
public final class NearestCells extends CallRewrite {
    private static final int DATASETS_AT_ONCE = 64;

    @Override
    RexNode rewrite(RexCall call, RelNode node) {
        if (!isCallOf(Nearest.class, call)) {
            return call;
        }
        List<RexNode> operands = call.getOperands();
        int axes = operands.size() / 2;
        if (axes == 0 || operands.size() % 2 != 0) {
            throw new ValidationException(Nearest.USAGE);
        }
        RexBuilder rex = node.getCluster().getRexBuilder();
        List<RexNode> equalities = new ArrayList<>();
        for (int axis = 0; axis < axes; axis++) {
            ScannedColumn column = ScannedColumn.of(operands.get(axis), node.getInputs());
            if (column == null) {
                throw new ValidationException(
                        Nearest.USAGE + " Argument " + (axis + 1) + " is no such column.");
            }
            RexNode snapped =
                    call(
                            node,
                            new SnapToAxis(),
                            operands.get(axes + axis),
                            rex.makeBinaryLiteral(new ByteString(packedAxis(column))));
            equalities.add(rex.makeCall(SqlStdOperatorTable.EQUALS, operands.get(axis), snapped));
        }
        return rex.ensureType(call.getType(), RexUtil.composeConjunction(rex, equalities), false);
    }

    /**
     * The column's values, packed for {@link SnapToAxis}. Every dataset of a collection is opened,
     * since a dataset on another grid would quietly give no rows.
     */
    private static byte[] packedAxis(ScannedColumn column) {
        Storage storage = new Storage();
        TableBinding table = column.source().spec().table();
        Sampler sampler =
                new Sampler(
                        column.source().survey().entries(),
                        entry -> Optional.ofNullable(table.open(storage, entry)));
        byte[] axis = null;
        Path first = null;
        try {
            for (List<Sampler.Sample> samples = sampler.next(DATASETS_AT_ONCE);
                    !samples.isEmpty();
                    samples = sampler.next(DATASETS_AT_ONCE)) {
                for (Sampler.Sample sample : samples) {
                    Grid grid =
                            table.bind(
                                    storage,
                                    sample.entry(),
                                    sample.dataset(),
                                    sample.inContainer());
                    if (grid == null) {
                        continue;
                    }
                    byte[] datasetAxis = packedAxis(storage, grid, column.name());
                    if (axis == null) {
                        axis = datasetAxis;
                        first = grid.dataset().path();
                    } else if (!Arrays.equals(axis, datasetAxis)) {
                        throw grid.invalid(
                                "NEAREST needs one grid, but '"
                                        + column.name()
                                        + "' has other values here than in "
                                        + first);
                    }
                }
            }
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
        if (axis == null) {
            throw new ValidationException(
                    "NEAREST needs the values of '"
                            + column.name()
                            + "', but its table has no dataset yet.");
        }
        return axis;
    }

    private static byte[] packedAxis(Storage storage, Grid grid, String name) throws IOException {
        Column column = grid.find(name);
        if (column == null || !AxisValues.canRead(column)) {
            throw grid.invalid(
                    "NEAREST needs a coordinate of up to 2^22 numbers along one dimension, which '"
                            + name
                            + "' is not");
        }
        return SnapToAxis.pack(
                AxisValues.sorted(storage, grid, column), AxisValues.areLongitudes(grid, column));
    }
}
