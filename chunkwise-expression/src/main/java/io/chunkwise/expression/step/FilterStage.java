package io.chunkwise.expression.step;

import io.chunkwise.expression.eval.Condition;
import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;

import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Passes some cells on to the later steps. It picks only along the axes that decide, so a mask of
 * latitude and longitude is applied once, and then serves every time step.
 */
final class FilterStage implements Runnable {
    private final Scope scope;
    private final Axes axes;
    private final Consumer<Axis> picker;
    private final Function<Scope, Runnable> rest;
    private final Axis picked;

    private long pickedAt = -1;

    // The later steps are bound twice, so that a batch that passes whole keeps its shape.
    private @Nullable Runnable afterAll;
    private @Nullable Runnable afterSome;

    /**
     * @param axes those of the scope's axes on which the choice depends
     * @param picker moves an axis to the cells that it keeps of those axes
     * @param rest binds the later steps
     */
    FilterStage(Scope scope, Axes axes, Consumer<Axis> picker, Function<Scope, Runnable> rest) {
        this.scope = scope;
        this.axes = axes;
        this.picker = picker;
        this.rest = rest;
        this.picked = scope.axes().newAxis(axes);
    }

    static FilterStage of(Expression expression, Scope scope, Function<Scope, Runnable> rest) {
        Condition condition = new Condition(expression, scope);
        return new FilterStage(scope, condition.axes(), condition::pick, rest);
    }

    @Override
    public void run() {

        if (axes.moves() != pickedAt) {
            pickedAt = axes.moves();
            picker.accept(picked);
        }
        if (picked.length() == axes.size()) {
            afterAll = afterAll == null ? rest.apply(scope) : afterAll;
            afterAll.run();
        } else if (picked.length() > 0) {
            afterSome =
                    afterSome == null
                            ? rest.apply(
                                    scope.over(
                                            scope.axes().without(axes).union(Axes.of(picked)),
                                            Map.of()))
                            : afterSome;
            afterSome.run();
        }
    }
}
