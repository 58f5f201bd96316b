package io.chunkwise.ndarray.planner;

import org.apache.flink.table.catalog.ContextResolvedFunction;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlFunction;

import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;

import java.util.List;
import java.util.function.UnaryOperator;

/** Visits each call in a plan, those in subqueries too, before Flink's own rules see it. */
abstract class CallRewrite implements UnaryOperator<RelNode> {
    /**
     * Returns the expression that takes the call's place, which may be the call itself.
     *
     * @param node the node that contains the call
     */
    abstract RexNode rewrite(RexCall call, RelNode node);

    @Override
    public RelNode apply(RelNode root) {
        List<RelNode> inputs = root.getInputs().stream().map(this).toList();
        RelNode node =
                inputs.equals(root.getInputs()) ? root : root.copy(root.getTraitSet(), inputs);
        return node.accept(
                new RexShuttle() {
                    @Override
                    public RexNode visitSubQuery(RexSubQuery query) {
                        RelNode rewritten = CallRewrite.this.apply(query.rel);
                        return super.visitSubQuery(
                                rewritten.equals(query.rel) ? query : query.clone(rewritten));
                    }

                    @Override
                    public RexNode visitCall(RexCall call) {
                        RexNode rewritten = rewrite((RexCall) super.visitCall(call), node);
                        // Calcite wants no AND directly beneath another.
                        return RexUtil.flatten(node.getCluster().getRexBuilder(), rewritten);
                    }
                });
    }

    static boolean isCallOf(Class<? extends ScalarFunction> function, RexNode expression) {
        return expression instanceof RexCall call
                && call.getOperator() instanceof BridgingSqlFunction bridge
                && function.isInstance(bridge.getDefinition());
    }

    /** A call of a function that no module lists. A compiled plan names it by its class. */
    static RexNode call(RelNode node, ScalarFunction function, RexNode... arguments) {
        return node.getCluster()
                .getRexBuilder()
                .makeCall(
                        BridgingSqlFunction.of(
                                node.getCluster(), ContextResolvedFunction.anonymous(function)),
                        arguments);
    }
}
