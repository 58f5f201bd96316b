package io.chunkwise.index.sink;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.maintenance.MaintenanceScope;
import io.chunkwise.testing.ChangelogContract;
import io.chunkwise.testing.SinkContract;
import io.chunkwise.testing.TestStorage;

import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.table.data.RowData;

import org.junit.jupiter.api.Nested;
import org.lance.Dataset;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Lance makes a transaction in one call of its library, so a commit has two changes. */
class LanceSinkContractITCase extends SinkContract {

    @Override
    protected Sink<RowData> sink(String path, boolean overwrite, boolean allowStaleRestore) {
        return sink(path, "id BIGINT", List.of(), overwrite, allowStaleRestore);
    }

    @Nested
    class WithKey extends ChangelogContract {

        @Override
        protected Sink<RowData> sink(String path) {
            return LanceSinkContractITCase.sink(
                    path,
                    "id BIGINT, v BIGINT",
                    List.of("id"),
                    /* overwrite= */ false,
                    /* allowStaleRestore= */ false);
        }

        @Override
        protected String path(TestStorage storage) {
            return LanceSinkContractITCase.this.path(storage);
        }

        @Override
        protected List<List<Object>> rows(String path) {
            return new LanceJudge(Path.of(local(path))).rows("id", "v");
        }

        @Override
        protected List<List<List<Object>>> history(String path) {
            return new LanceJudge(Path.of(local(path))).rowsOfEachVersion("id", "v");
        }
    }

    private static Sink<RowData> sink(
            String path,
            String columns,
            List<String> key,
            boolean overwrite,
            boolean allowStaleRestore) {
        String local = local(path);
        LanceLocation location = new LanceLocation(path, Map.of());
        return new LanceSink<>(
                new LanceTarget(
                        location,
                        LanceJudge.rowType(columns),
                        Map.of(),
                        overwrite,
                        1 << 30,
                        1 << 20,
                        key.isEmpty() ? null : new MaintenanceScope(location, key, 1 << 26),
                        allowStaleRestore,
                        true,
                        new Changes(key, Changes.Statement.INSERT)),
                row -> row,
                DataFiles::new,
                change -> TestStorage.announce("put", local + "/" + change));
    }

    /** With this scheme, Lance uses a folder through its code for object stores. */
    @Override
    protected String path(TestStorage storage) {
        return (storage.path().startsWith("disk:") ? "" : "file-object-store://")
                + local(storage.path());
    }

    @Override
    protected List<Long> ids(String path) {
        return new LanceJudge(Path.of(local(path))).ids();
    }

    @Override
    protected Path stagingArea(Path table) {
        return table.resolve("data");
    }

    @Override
    protected int fewestChanges() {
        return 2;
    }

    @Override
    protected void trimHistory(String path) {
        LanceJudge lance = new LanceJudge(Path.of(path));
        lance.run(Dataset::compact);
        lance.removeOldVersions();
    }

    private static String local(String path) {
        return path.replaceFirst("^[a-z-]+:(//)?", "");
    }
}
