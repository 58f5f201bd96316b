package io.chunkwise.planner.rules;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.planner.plan.nodes.calcite.LogicalSink;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSink;

import org.apache.calcite.rel.RelNode;

import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Changes the sink at the top of a logical plan. */
@Internal
public final class SinkNodes {

    private SinkNodes() {}

    /**
     * Copies a sink node, with another input and another sink.
     *
     * @param addedOptions options to add to the table's definition, from which a compiled plan
     *     makes the sink again
     */
    @SuppressWarnings("deprecation") // The constructor still takes the target columns.
    public static RelNode copyWith(
            Sink node, RelNode input, DynamicTableSink sink, Map<String, String> addedOptions) {
        List<Object> arguments = new ArrayList<>();
        Collections.addAll(
                arguments,
                node.getCluster(),
                node.getTraitSet(),
                input,
                node.hints(),
                withOptions(node.contextResolvedTable(), addedOptions),
                sink,
                node.targetColumns());
        // Flink 2.2 lacks the last argument, so the constructor cannot be linked by its signature.
        Constructor<?> constructor = node.getClass().getConstructors()[0];
        boolean hasStrategy = constructor.getParameterCount() > arguments.size() + 2;
        if (node instanceof LogicalSink plain) {
            Collections.addAll(arguments, plain.staticPartitions(), plain.abilitySpecs());
            if (hasStrategy) {
                arguments.add(plain.conflictStrategy());
            }
        } else if (node instanceof FlinkLogicalSink converted) {
            Collections.addAll(arguments, converted.staticPartitions(), converted.abilitySpecs());
            if (hasStrategy) {
                arguments.add(converted.conflictStrategy());
            }
        }
        try {
            return (RelNode) constructor.newInstance(arguments.toArray());
        } catch (ReflectiveOperationException | IllegalArgumentException e) {
            throw new LinkageError("This Flink's " + node.getRelTypeName() + " is unknown.", e);
        }
    }

    private static ContextResolvedTable withOptions(
            ContextResolvedTable table, Map<String, String> added) {
        if (added.isEmpty()) {
            return table;
        }
        ResolvedCatalogTable definition = table.getResolvedTable();
        Map<String, String> options = new HashMap<>(definition.getOptions());
        options.putAll(added);
        // Flink's copy of an anonymous table forgets that it has no name.
        return table.isAnonymous()
                ? ContextResolvedTable.anonymous(definition.copy(options))
                : table.copy(options);
    }
}
