package io.chunkwise.index.shared;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.ExclusiveAppend;
import io.chunkwise.index.lookup.DrivenLookup;
import io.chunkwise.index.maintenance.DrivenMaintenance;
import io.chunkwise.index.maintenance.MaintenanceStep;
import io.chunkwise.index.source.LanceSource;
import io.chunkwise.index.source.LanceSourceBuilder;
import io.chunkwise.testing.SourceDriver;

import org.apache.flink.table.data.RowData;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.compaction.CompactionOptions;
import org.lance.index.IndexType;
import org.lance.schema.ColumnAlteration;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Scans, followers and lookups of a table that another writer changes. */
class ReadingBesideOthersTest {

    @TempDir Path folder;

    private LanceJudge lance;
    private OtherWriter other;

    @BeforeEach
    void create() {
        lance = new LanceJudge(folder.resolve("t"));
        other =
                new OtherWriter(lance)
                        .create("2.1", /* stableRowIds= */ false)
                        .append(Doc.range(0, 10));
    }

    @ParameterizedTest
    @CsvSource({
        "ZONEMAP,true",
        "BLOOM_FILTER,true",
        "BTREE,true",
        "ZONEMAP,false",
        "BLOOM_FILTER,false",
        "BTREE,false"
    })
    void aFilterKeepsItsRowsUnderStableRowIdsAndDeferredRemaps(IndexType type, boolean stable)
            throws Exception {
        drop();
        other.create("2.1", stable);
        for (long id = 0; id < 30; id += 10) {
            other.append(Doc.range(id, id + 10));
        }
        other.createIndex("k", type);
        if (!stable) {
            lance.run(
                    dataset ->
                            dataset.compact(
                                    CompactionOptions.builder().withDeferIndexRemap(true).build()));
        }

        assertThat(scan(source().setFilter("k IN (1003, 1013, 1023)")))
                .containsExactly(3L, 13L, 23L);
    }

    @Test
    void aFragmentWithoutARequiredColumnFailsTheJobAndNotTheProcess() throws Exception {
        other.append(Doc.range(10, 20));
        FragmentMetadata incomplete = lance.get(Dataset::getFragments).get(1).metadata();
        other.delete("id >= 10");
        other.addRequiredColumn("x");
        Commits.publish(
                lance.location(), Map.of(), latest -> ExclusiveAppend.of("", List.of(incomplete)));
        String corrupt = "has no values for the NOT NULL column 'x'";

        assertThatThrownBy(() -> scan(source())).hasStackTraceContaining(corrupt);
        assertThatThrownBy(() -> scan(source().setColumns("id").setFilter("x = 7")))
                .hasStackTraceContaining(corrupt);
        try (DrivenLookup lookup =
                        new DrivenLookup(
                                lance.location(), LanceJudge.rowType("id BIGINT, x BIGINT"), 0);
                DrivenMaintenance maintenance = new DrivenMaintenance(lance.location(), folder)) {
            assertThatThrownBy(() -> lookup.find(List.of(15L))).hasMessageContaining(corrupt);
            assertThatThrownBy(() -> maintenance.settle(Set.of(MaintenanceStep.COMPACT_ALL)))
                    .hasMessageContaining(corrupt);
        }

        other.alter(new ColumnAlteration.Builder("x").nullable(true));
        assertThat(scan(source())).isEqualTo(LanceJudge.range(0, 20));
    }

    @ParameterizedTest
    @CsvSource({"0,false", "1,false", "3,false", "2,true"})
    void aFollowerNoticesATableThatWasDroppedAndMadeAgain(int appends, boolean cleanedUp)
            throws Exception {
        SourceDriver.Checkpoint checkpoint;
        try (var follower = follow(source())) {
            checkpoint = follower.checkpoint();
        }
        drop();
        other.create("2.1", /* stableRowIds= */ false);
        for (long i = 0; i < appends; i++) {
            other.append(Doc.range(100 + i, 101 + i));
        }
        if (cleanedUp) {
            lance.removeOldVersions();
        }

        try (var follower =
                SourceDriver.restore(following(source()), 1, row -> row.getLong(0), checkpoint)) {
            assertThatThrownBy(follower::tick)
                    .hasMessageContaining(
                            cleanedUp
                                    ? "version 2 has been cleaned up"
                                    : "it was replaced by another dataset");
        }
    }

    @Test
    void aRestoredScanAndALookupNoticeItToo() throws Exception {
        LanceSource source = source().build();
        SourceDriver.Checkpoint checkpoint;
        try (var scan = SourceDriver.start(source, 1, row -> row.getLong(0));
                DrivenLookup lookup = new DrivenLookup(lance.location(), Doc.COLUMNS, 0)) {
            checkpoint = scan.checkpoint();
            scan.finishAll();
            assertThat(lookup.find(List.of(105L))).isEmpty();
            drop();
            other.create("2.1", /* stableRowIds= */ false).append(Doc.range(100, 110));
            assertThat(lookup.find(List.of(105L))).hasSize(1);
        }
        try (var scan = SourceDriver.restore(source, 1, row -> row.getLong(0), checkpoint)) {
            assertThatThrownBy(scan::finishAll)
                    .hasStackTraceContaining("it was replaced by another dataset");
        }
    }

    @Test
    void aFollowerFailsOnAnUpdateInPlaceOnlyIfItUsesTheColumn() throws Exception {
        try (var reading = follow(source().setColumns("k", "s"));
                var filtering = follow(source().setColumns("k").setFilter("s = 'w'"));
                var unaffected = follow(source().setColumns("k", "v"))) {
            other.updateColumn("s", List.of(new Doc(3, 0, "changed")));
            other.append(Doc.range(10, 11));

            assertThatThrownBy(reading::tick)
                    .hasMessageContaining("version 4 rewrote the column 's'");
            assertThatThrownBy(filtering::tick)
                    .hasMessageContaining("version 4 rewrote the column 's'");
            unaffected.tick();
            unaffected.advance(0);
            assertThat(unaffected.records()).isEqualTo(LanceJudge.range(1000, 1011));
        }
    }

    @Test
    void aFollowerTakesAnInsertOnlyMergeAndOutlivesTheCleanupOfItsLastVersion() throws Exception {
        try (var follower = follow(source())) {
            other.insertIfAbsent(Doc.range(5, 15));
            follower.tick();
            follower.advance(0);
            other.append(Doc.range(15, 20));
            lance.removeOldVersions();
            follower.tick();
            follower.advance(0);

            assertThat(follower.records())
                    .containsExactlyInAnyOrderElementsOf(LanceJudge.range(0, 20));
        }
    }

    private void drop() {
        Dataset.drop(lance.path(), Map.of());
    }

    private LanceSourceBuilder source() {
        return LanceSource.builder().setPath(lance.path());
    }

    private static LanceSource following(LanceSourceBuilder source) throws IOException {
        return source.setMonitorInterval(Duration.ofSeconds(1)).build();
    }

    /** A follower that has read the first rows. */
    private static SourceDriver<RowData, ?, ?, Long> follow(LanceSourceBuilder source)
            throws Exception {
        var follower = SourceDriver.start(following(source), 1, row -> row.getLong(0));
        follower.advance(0);
        return follower;
    }

    private static List<Long> scan(LanceSourceBuilder source) throws Exception {
        try (var scan = SourceDriver.start(source.build(), 1, row -> row.getLong(0))) {
            return scan.finishAll();
        }
    }
}
