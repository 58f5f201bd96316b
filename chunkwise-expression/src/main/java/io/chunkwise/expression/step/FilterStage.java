package io.chunkwise.expression.step;

import io.chunkwise.expression.eval.CellFilter;
import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;

import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Passes some cells on to the later steps. It picks only along the axes on which the choice
 * depends, so a mask of latitude and longitude is applied once, and then serves every time step.
 */
final class FilterStage implements Runnable {
    private final Scope scope;
    private final Axes axes;
    private final Consumer<Axis> picker;
    private final Function<Scope, Runnable> bindLaterSteps;
    private final Axis pickedAxis;

    private long movesAtLastPick = -1;

    // The later steps are bound twice, so that a batch that passes whole keeps its shape.
    private @Nullable Runnable stepsForAllCells;
    private @Nullable Runnable stepsForPickedCells;

    /**
     * @param axes the scope's axes on which the choice depends
     * @param picker moves the given axis to the cells of {@code axes} that are kept
     * @param bindLaterSteps makes the action that runs the later steps on a scope's cells
     */
    FilterStage(
            Scope scope,
            Axes axes,
            Consumer<Axis> picker,
            Function<Scope, Runnable> bindLaterSteps) {
        this.scope = scope;
        this.axes = axes;
        this.picker = picker;
        this.bindLaterSteps = bindLaterSteps;
        this.pickedAxis = scope.axes().newAxis(axes);
    }

    static FilterStage of(
            Expression expression, Scope scope, Function<Scope, Runnable> bindLaterSteps) {
        CellFilter filter = new CellFilter(expression, scope);
        return new FilterStage(scope, filter.axes(), filter::pick, bindLaterSteps);
    }

    @Override
    public void run() {

        if (axes.moves() != movesAtLastPick) {
            movesAtLastPick = axes.moves();
            picker.accept(pickedAxis);
        }
        if (pickedAxis.length() == axes.size()) {
            stepsForAllCells =
                    stepsForAllCells == null ? bindLaterSteps.apply(scope) : stepsForAllCells;
            stepsForAllCells.run();
        } else if (pickedAxis.length() > 0) {
            stepsForPickedCells =
                    stepsForPickedCells == null
                            ? bindLaterSteps.apply(
                                    scope.over(
                                            scope.axes().without(axes).union(Axes.of(pickedAxis)),
                                            Map.of()))
                            : stepsForPickedCells;
            stepsForPickedCells.run();
        }
    }
}
