package io.chunkwise.cli;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

/** The directions of dependency. This module is the one that sees all the others. */
class ArchitectureTest {

    private static final JavaClasses CLASSES =
            new ClassFileImporter()
                    .withImportOption(new ImportOption.DoNotIncludeTests())
                    .withImportOption(location -> !location.contains("chunkwise-testing"))
                    .importPackages("io.chunkwise");

    @Test
    void coreDependsOnFlinkAlone() {
        classes()
                .that()
                .resideInAPackage("io.chunkwise.core..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "io.chunkwise.core..",
                        "org.apache.flink..",
                        "org.slf4j",
                        "org.jspecify..",
                        "java..",
                        // The JDK's only way to end a mapping.
                        "sun.misc")
                .check(CLASSES);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ndarray", "index", "bucket"})
    void noConnectorIsUsedByAnother(String connector) {
        String packages = "io.chunkwise." + connector + "..";
        classes()
                .that()
                .resideInAPackage(packages)
                .should()
                .onlyHaveDependentClassesThat()
                .resideInAnyPackage(packages, "io.chunkwise.cli..")
                .check(CLASSES);
    }

    @Test
    void formatsKnowNothingOfSplitsCheckpointsOrSql() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "..ndarray.model..",
                        "..ndarray.codec..",
                        "..ndarray.format..",
                        "..ndarray.cf..",
                        "..ndarray.grid..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.apache.flink.table..",
                        "org.apache.flink.api..",
                        "io.chunkwise..source..")
                .check(CLASSES);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("io.chunkwise.(*).(*)..").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void everyPublicTypeSaysWhetherUsersMayRelyOnIt() {
        classes()
                .that()
                .arePublic()
                .and()
                .areTopLevelClasses()
                .and()
                .resideOutsideOfPackage("io.chunkwise.cli..")
                .should()
                .beAnnotatedWith(Internal.class)
                .orShould()
                .beAnnotatedWith(PublicEvolving.class)
                .check(CLASSES);
    }
}
