package io.chunkwise.ndarray.collection;

import io.chunkwise.core.io.FileVersion;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Map;

/**
 * The state of an entry when a scan found it, beyond the lengths and times that its listing has. It
 * travels in splits, so that every reader, and every restored one, reads that same state or fails.
 *
 * @param time in milliseconds since 1970. A file that is newer has changed under the scan.
 * @param versions the version of each file that is named by a URL, and of each store's root
 *     metadata
 * @param commits for each Zarr store, the newest commit of our own sink
 * @param appendTest null if nobody has opened the entry, and then no change passes for an append
 */
@Internal
public record Pin(
        long time,
        Map<Path, FileVersion> versions,
        Map<Path, SinkCommit> commits,
        @Nullable AppendTest appendTest) {

    /** For an entry that is not being scanned, or that a checkpoint of version 1 holds. */
    public static final Pin NONE = new Pin(Long.MAX_VALUE, Map.of(), Map.of(), null);

    /** How to tell that an entry which has changed still holds the cells that it had. */
    public sealed interface AppendTest {}

    /**
     * An append test by the version of one chunk file. A bounded scan of a store uses it, because
     * it costs only one request for a file's status.
     *
     * @param chunk a chunk file with no room for more cells, so that an append leaves it alone and
     *     an overwrite does not
     * @param lengths of the dimensions, by name
     * @param encodings a hash of the types and attributes that give the stored numbers a meaning
     */
    public record ChunkVersionTest(
            Path chunk, FileVersion version, Map<String, Long> lengths, int encodings)
            implements AppendTest {}

    /**
     * An append test by checksums of some cells. A watched entry needs it, because a writer may
     * extend the entry by writing all of it again.
     *
     * @param layout a hash of where chunks lie in their files, for a reader that has the old
     *     metadata
     * @param extent the lengths of the dimensions that the layout covers
     */
    public record CellChecksumTest(List<CellSample> samples, long layout, List<Long> extent)
            implements AppendTest {}

    public Pin with(@Nullable AppendTest test) {
        return new Pin(time, versions, commits, test);
    }
}
