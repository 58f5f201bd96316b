package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.Intent;
import io.chunkwise.core.commit.StoreFiles;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;

import org.apache.flink.core.fs.Path;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

import java.io.IOException;
import java.util.List;

/**
 * The commit log of the group that a sink writes. Carrying out a commit also updates the
 * consolidated metadata of the {@link EnclosingGroups}.
 */
final class GroupLog extends ZarrLog {

    private final EnclosingGroups enclosing;
    private final int version;
    private final List<String> arrays;

    GroupLog(Path group, EnclosingGroups enclosing, int version, List<String> arrays)
            throws IOException {
        super(StoreFiles.of(new Storage(), group));
        this.enclosing = enclosing;
        this.version = version;
        this.arrays = arrays;
    }

    @Override
    protected void beforeSteps(Intent<Details> intent) throws IOException, InterruptedException {
        if (!intent.withdrawn().isEmpty()) {
            enclosing.update(store().root(), version, /* hide= */ true);
        }
    }

    @Override
    protected void afterSteps(Intent<Details> intent) throws IOException, InterruptedException {
        if (!intent.documents().isEmpty()) {
            enclosing.update(store().root(), version, /* hide= */ false);
        }
    }

    /**
     * Reads an intent that release 0.1.0 wrote. Such an overwrite does not list the files that it
     * deletes, so they are listed here if it is unfinished.
     */
    @Override
    protected Intent<Details> readFirstReleaseRecord(long number, JsonNode record)
            throws IOException {
        Intent<Details> intent = super.readFirstReleaseRecord(number, record);
        if (intent.details().lastOverwrite() != number
                || head().done().contains(number)
                || head().number() > number) {
            return intent;
        }
        ZarrNodes old = ZarrNodes.list(store(), arrays);
        return new Intent<>(
                number,
                intent.owner(),
                intent.sinks(),
                old.metadata(),
                old.data().stream().filter(key -> intent.source(key) == null).toList(),
                intent.additions(),
                intent.replacements(),
                intent.documents(),
                intent.spent(),
                intent.details());
    }
}
