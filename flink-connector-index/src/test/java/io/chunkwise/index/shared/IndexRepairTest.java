package io.chunkwise.index.shared;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.maintenance.DrivenMaintenance;
import io.chunkwise.index.maintenance.MaintenanceStep;
import io.chunkwise.index.source.LanceSource;
import io.chunkwise.testing.SourceDriver;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.Dataset;
import org.lance.index.Index;
import org.lance.index.IndexType;
import org.lance.ipc.ScanOptions;
import org.lance.operation.CreateIndex;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static org.assertj.core.api.Assertions.assertThat;

/** An update in place leaves a btree's old entries behind, and Lance must never believe them. */
class IndexRepairTest {

    @TempDir Path folder;

    private LanceJudge lance;
    private OtherWriter other;

    @BeforeEach
    void create() {
        lance = new LanceJudge(folder.resolve("t"));
        other =
                new OtherWriter(lance)
                        .create("2.1", /* stableRowIds= */ false)
                        .append(Doc.range(0, 20))
                        .append(Doc.range(20, 40));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBuildAfterTheUpdateDoesNotBringTheOldKeyBack(boolean everyFragment) throws Exception {
        other.createIndex("k", IndexType.BTREE);
        other.updateColumn(
                "k",
                everyFragment
                        ? List.of(new Doc(10, 9999, ""), new Doc(30, 0, ""))
                        : List.of(new Doc(10, 9999, "")));

        settle(MaintenanceStep.BUILD);

        assertOnlyTheNewKeyIsFound();
    }

    @Test
    void aBuildThatWasPlannedBeforeTheUpdateWaitsForTheRepair() throws Exception {
        other.createIndex("k", IndexType.BTREE);
        other.updateColumn("k", List.of(new Doc(10, 9999, "")));
        long updated = lance.version();
        try (DrivenMaintenance maintenance = new DrivenMaintenance(lance.location(), folder, "k")) {
            maintenance.runOne(Set.of(MaintenanceStep.BUILD), () -> {});
            // The build's fragment is the same afterwards, but the old segment is back.
            maintenance.runOne(Set.of(MaintenanceStep.BUILD), () -> other.restore(updated));
        }
        assertThat(find("k = 1010")).isEmpty();

        settle(MaintenanceStep.BUILD);

        assertOnlyTheNewKeyIsFound();
    }

    @Test
    void anIndexThatAlreadyGivesTheOldKeyIsRepaired() throws Exception {
        other.createIndex("k", IndexType.BTREE);
        other.updateColumn("k", List.of(new Doc(10, 9999, "")));
        Index outdated = segments().get(0);
        settle(MaintenanceStep.BUILD);
        Index repaired =
                segments().stream()
                        .filter(segment -> segment.fragments().equals(outdated.fragments()))
                        .findFirst()
                        .orElseThrow();
        publish(outdated, List.of(repaired));
        lance.removeOldVersions();
        assertThat(find("k = 1010")).as("the state that release 0.1.0 left").containsExactly(10L);
        LanceSource others =
                LanceSource.builder().setPath(lance.path()).setFilter("k <> 1010").build();
        try (var scan = SourceDriver.start(others, 1, row -> row.getLong(0))) {
            assertThat(scan.finishAll()).hasSize(40);
        }

        assertThat(settle(MaintenanceStep.BUILD))
                .containsExactly("k_idx: dropped outdated keys and kept 20 rows");

        assertOnlyTheNewKeyIsFound();
    }

    @Test
    void aSegmentThatWasCommittedJustAfterTheUpdateIsRepaired() throws Exception {
        other.createIndex("k", IndexType.BTREE);
        Index segment = segments().get(0);
        lance.run(dataset -> dataset.dropIndex("k_idx"));
        other.updateColumn("k", List.of(new Doc(10, 9999, "")));
        publish(segment, List.of());
        assertThat(find("k = 9999")).isEmpty();

        settle(MaintenanceStep.BUILD);

        assertOnlyTheNewKeyIsFound();
    }

    private void assertOnlyTheNewKeyIsFound() throws IOException {
        assertThat(find("k = 1010")).isEmpty();
        assertThat(find("k = 9999")).containsExactly(10L);
        other.delete("k = 1010");
        assertThat(find("k >= 0")).isEqualTo(LanceJudge.range(0, 40));
        try (Snapshot latest = lance.location().latest()) {
            assertThat(BTree.of(latest, "k").unindexed()).isEmpty();
        }
    }

    private List<Index> segments() {
        return lance.get(Dataset::getIndexes).stream()
                .filter(index -> index.name().equals("k_idx"))
                .toList();
    }

    private void publish(Index added, List<Index> removed) throws IOException {
        Commits.publish(
                lance.location(),
                Map.of(),
                latest ->
                        CreateIndex.builder()
                                .withNewIndices(List.of(added))
                                .withRemovedIndices(removed)
                                .build());
    }

    private List<String> settle(MaintenanceStep step) throws Exception {
        try (DrivenMaintenance maintenance = new DrivenMaintenance(lance.location(), folder, "k")) {
            return maintenance.settle(Set.of(step));
        }
    }

    private List<Long> find(String filter) {
        return lance.ids(new ScanOptions.Builder().filter(filter));
    }
}
