package io.chunkwise.planner.rules;

import io.chunkwise.planner.StepTable;
import io.chunkwise.planner.input.InputRows;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.exec.InputProperty;
import org.apache.flink.table.planner.plan.nodes.exec.batch.BatchExecSink;
import org.apache.flink.table.planner.plan.nodes.exec.spec.DynamicTableSinkSpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalUnion;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalExchange;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalRel;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.plan.trait.FlinkRelDistribution;
import org.apache.flink.table.planner.utils.ShortcutUtils;

import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.SingleRel;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rel.metadata.RelMetadataQuery;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeField;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.util.Util;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Gives the steps that take inputs their place in the physical plan. While Flink chooses that plan,
 * each such {@link StepTable} appears as a plain scan. Afterwards the table's inputs are planned
 * separately, and put beneath it.
 */
@Internal
public final class InputPlacement {
    private final UnaryOperator<RelNode> physicalPhases;

    /**
     * @param physicalPhases turns a logical plan into a finished physical one
     */
    public InputPlacement(UnaryOperator<RelNode> physicalPhases) {
        this.physicalPhases = physicalPhases;
    }

    /** The source of the scan that stands in for steps with inputs. */
    record PlaceholderSource(StepTable steps, List<RelNode> inputs) implements ScanTableSource {
        @Override
        public ChangelogMode getChangelogMode() {
            return ChangelogMode.insertOnly();
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            return steps.getScanRuntimeProvider(context);
        }

        @Override
        public PlaceholderSource copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return steps.asSummaryString();
        }
    }

    public RelNode place(RelNode root) {
        return place(root, /* fusible= */ false);
    }

    /**
     * @param fusible whether Flink may fuse the node with one above it that has several inputs.
     *     Flink cannot fuse a connector's transformation, so an exchange must separate the two
     *     nodes.
     */
    private RelNode place(RelNode node, boolean fusible) {
        if (node.getTable() instanceof TableSourceTable table
                && table.tableSource() instanceof PlaceholderSource placeholder) {
            RelNode steps =
                    new BatchPhysicalSteps(
                            node.getTraitSet(), physicalPhases.apply(union(placeholder)), table);
            return fusible
                    ? new BatchPhysicalExchange(
                            node.getCluster(),
                            node.getTraitSet(),
                            steps,
                            FlinkRelDistribution.ANY())
                    : steps;
        }
        boolean inputsFusible =
                !(node instanceof Exchange) && (fusible || node.getInputs().size() > 1);
        List<RelNode> inputs =
                node.getInputs().stream().map(input -> place(input, inputsFusible)).toList();
        return inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
    }

    /** All inputs as one, in the layout of {@link InputRows}. */
    private static RelNode union(PlaceholderSource placeholder) {
        InputRows layout = new InputRows(placeholder.steps().inputs());
        List<RelNode> parts = new ArrayList<>();
        for (RelNode input : placeholder.inputs()) {
            RexBuilder rex = input.getCluster().getRexBuilder();
            RelDataType type =
                    ShortcutUtils.unwrapTypeFactory(input).buildRelNodeRowType(layout.type());
            List<RexNode> fields = new ArrayList<>();
            for (RelDataTypeField field : type.getFieldList()) {
                int own = field.getIndex() - layout.firstField(parts.size());
                RexNode value =
                        field.getIndex() == type.getFieldCount() - 1
                                ? rex.makeExactLiteral(BigDecimal.valueOf(parts.size()))
                                : own >= 0 && own < input.getRowType().getFieldCount()
                                        ? rex.makeInputRef(input, own)
                                        : rex.makeNullLiteral(field.getType());
                fields.add(
                        value.getType().equals(field.getType())
                                ? value
                                : rex.makeAbstractCast(field.getType(), value, false));
            }
            parts.add(
                    FlinkLogicalCalc.create(
                            input, RexProgram.create(input.getRowType(), fields, null, type, rex)));
        }
        return parts.size() == 1 ? parts.get(0) : FlinkLogicalUnion.create(parts, true);
    }

    /**
     * Becomes Flink's own node for a sink, whose output here is the rows of the steps. Flink
     * requires the class's name to start with {@code BatchPhysical}.
     */
    private static final class BatchPhysicalSteps extends SingleRel implements BatchPhysicalRel {
        private final TableSourceTable table;

        BatchPhysicalSteps(RelTraitSet traits, RelNode input, TableSourceTable table) {
            super(input.getCluster(), traits, input);
            this.table = table;
            this.rowType = table.getRowType();
        }

        @Override
        public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
            return new BatchPhysicalSteps(traits, sole(inputs), table);
        }

        @Override
        public RelWriter explainTerms(RelWriter writer) {
            return super.explainTerms(writer).item("table", Util.last(table.getQualifiedName()));
        }

        @Override
        public double estimateRowCount(RelMetadataQuery query) {
            return table.getRowCount();
        }

        @Override
        public ExecNode<?> translateToExecNode() {
            DynamicTableSinkSpec spec =
                    new DynamicTableSinkSpec(table.contextResolvedTable(), null, null);
            spec.setTableSink(((PlaceholderSource) table.tableSource()).steps());
            return new BatchExecSink(
                    ShortcutUtils.unwrapTableConfig(this),
                    spec,
                    InputProperty.builder().damBehavior(InputProperty.DamBehavior.BLOCKING).build(),
                    FlinkTypeFactory.toLogicalRowType(getRowType()),
                    getRelDetailedDescription());
        }
    }
}
