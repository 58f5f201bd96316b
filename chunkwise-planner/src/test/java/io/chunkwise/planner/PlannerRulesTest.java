package io.chunkwise.planner;

import io.chunkwise.testing.Sql;

import org.apache.flink.table.api.PlannerConfig;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.factories.FactoryUtil.DefaultDynamicTableContext;

import org.junit.jupiter.api.Test;

import java.util.Map;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class PlannerRulesTest {

    private static final String QUERY = "SELECT * FROM t";

    private final PlannerRules three = rules("first.LimitToThree");
    private final PlannerRules seven = rules("second.LimitToSeven");

    @Test
    void testsRunOnTheStockLoader() {
        assertThatThrownBy(() -> Class.forName("org.apache.calcite.rel.RelNode"))
                .isInstanceOf(ClassNotFoundException.class);
    }

    @Test
    void rulesOfSeveralConnectorsApplyOnceEach() {
        Sql sql = install(Sql.batch(), three, seven, three, seven);

        assertThat(physicalPlan(sql))
                .containsOnlyOnce("fetch=[3], global=[true]")
                .containsOnlyOnce("fetch=[7], global=[true]");
    }

    @Test
    void rulesThatDoNotLoadOrLinkLeaveTheOthers() {
        Sql sql = install(Sql.batch(), three, rules("second.Unlinkable"), rules("second.Absent"));

        assertThat(physicalPlan(sql)).containsOnlyOnce("fetch=[3], global=[true]");
    }

    @Test
    void streamingPlansStayPlain() {
        assertThat(physicalPlan(install(Sql.streaming(), three))).doesNotContain("fetch");
    }

    @Test
    void aUsersConfigurationIsKept() {
        record Custom() implements PlannerConfig {}
        Sql sql = Sql.batch();
        sql.tables().getConfig().setPlannerConfig(new Custom());

        install(sql, three);

        assertThat(sql.tables().getConfig().getPlannerConfig().unwrap(Custom.class)).isPresent();
        assertThat(physicalPlan(sql)).contains("fetch=[3]");
    }

    private static PlannerRules rules(String program) {
        return new PlannerRules(PlannerRulesTest.class, "io.chunkwise.planner." + program);
    }

    private static Sql install(Sql sql, PlannerRules... all) {
        for (PlannerRules rules : all) {
            rules.install(
                    new DefaultDynamicTableContext(
                            ObjectIdentifier.of("c", "d", "t"),
                            null,
                            Map.of(),
                            sql.tables().getConfig(),
                            PlannerRulesTest.class.getClassLoader(),
                            false));
        }
        return sql.execute(
                "CREATE TABLE t (x INT) WITH ('connector' = 'datagen', 'number-of-rows' = '9')");
    }

    private static String physicalPlan(Sql sql) {
        String plans = sql.explain(QUERY);
        return plans.substring(plans.indexOf("== Optimized Execution Plan =="));
    }
}
