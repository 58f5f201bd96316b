package io.chunkwise.index.source;

import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.StoredColumns;

import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.schema.LanceField;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;

/**
 * The rows that one version of a dataset has and another lacks. Rows are compared by where they are
 * stored, so a row that was moved or rewritten counts as another row.
 *
 * @param columns a fragment counts as rewritten if any of these columns has moved to another file
 */
record VersionDiff(Snapshot version, Snapshot other, List<String> columns) {

    /**
     * The fragments that may hold rows which the other version lacks. This reads nothing but the
     * two manifests.
     */
    List<FragmentMetadata> fragments() throws IOException {
        List<FragmentMetadata> differing = new ArrayList<>();
        for (FragmentMetadata fragment : version.fragments().values()) {
            FragmentMetadata same = counterpart(fragment);
            if (same == null
                    || (same.getDeletionFile() != null
                            && !Objects.equals(
                                    same.getDeletionFile(), fragment.getDeletionFile()))) {
                differing.add(fragment);
            }
        }
        return differing;
    }

    /** The positions, among a fragment's live rows, of the rows that the other version lacks. */
    BitSet positions(FragmentMetadata fragment) throws IOException {
        BitSet positions = new BitSet();
        if (counterpart(fragment) == null) {
            positions.set(0, Math.toIntExact(fragment.getNumRows()));
            return positions;
        }
        BitSet live = liveOffsets(version, fragment.getId());
        BitSet liveInOther = liveOffsets(other, fragment.getId());
        for (int offset = live.nextSetBit(0), position = 0;
                offset >= 0;
                offset = live.nextSetBit(offset + 1), position++) {
            if (!liveInOther.get(offset)) {
                positions.set(position);
            }
        }
        return positions;
    }

    VersionDiff reversed() {
        return new VersionDiff(other, version, columns);
    }

    /** The other version's fragment that reads the columns from the same files, if it has one. */
    private @Nullable FragmentMetadata counterpart(FragmentMetadata fragment) throws IOException {
        FragmentMetadata candidate = other.fragments().get(fragment.getId());
        if (candidate == null) {
            return null;
        }
        boolean sameFiles = fragment.getFiles().equals(candidate.getFiles());
        for (String column : columns) {
            if (version.storedColumns().idOf(column) != other.storedColumns().idOf(column)) {
                return null;
            }
            LanceField field = sameFiles ? null : version.storedColumns().byName().get(column);
            if (field != null
                    && !StoredColumns.filesOf(fragment, field)
                            .equals(StoredColumns.filesOf(candidate, field))) {
                return null;
            }
        }
        return candidate;
    }

    private static BitSet liveOffsets(Snapshot snapshot, int id) throws IOException {
        FragmentMetadata fragment = snapshot.fragment(id);
        if (fragment.getDeletionFile() != null) {
            return snapshot.offsets(id, null);
        }
        BitSet all = new BitSet();
        all.set(0, Math.toIntExact(fragment.getPhysicalRows()));
        return all;
    }
}
