package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.Segment;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.compaction.RewriteResult;
import org.lance.index.Index;
import org.lance.operation.CreateIndex;
import org.lance.operation.Operation;
import org.lance.operation.Rewrite;
import org.lance.operation.RewriteGroup;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;

/**
 * Commits the results of tasks atomically, if the dataset has not moved on in a way that matters.
 */
final class Publisher {

    private static final int ATTEMPTS = 20;

    private Publisher() {}

    /** Makes the operation for the latest version, or null if the result is outdated. */
    @FunctionalInterface
    interface Change {
        @Nullable Operation against(Snapshot latest) throws IOException;
    }

    /** Returns the new version, or nothing if the result was outdated. It retries on conflicts. */
    static OptionalLong publish(LanceLocation location, Change change) throws IOException {
        for (int attempt = 1; ; attempt++) {
            try (Snapshot latest = location.latest()) {
                Operation operation = change.against(latest);
                if (operation == null) {
                    return OptionalLong.empty();
                }
                return OptionalLong.of(latest.commit(operation, Map.of()));
            } catch (IOException e) {
                if (attempt == ATTEMPTS || !isConflict(e)) {
                    throw e;
                }
            }
        }
    }

    /** Lance's Java library has no exception type for a conflict. */
    static boolean isConflict(IOException failure) {
        return String.valueOf(failure.getMessage())
                .matches(
                        "(?is).*: (retryable commit conflict|commit conflict|incompatible transaction).*");
    }

    /**
     * Adds a segment in place of others, and drops those that cover nothing any more.
     *
     * @param read the version whose fragments the segment describes
     */
    static Change segment(
            Snapshot read, String column, UUID id, Set<Integer> fragments, Set<UUID> replaced) {
        return latest -> {
            for (int fragment : fragments) {
                FragmentMetadata now = latest.fragments().get(fragment);
                if (now == null || !now.getFiles().equals(read.fragment(fragment).getFiles())) {
                    return null;
                }
            }
            BTree tree = BTree.of(latest, column);
            List<Index> removed = new ArrayList<>();
            for (Segment segment : tree.segments()) {
                if (replaced.contains(segment.id()) || segment.fragments().isEmpty()) {
                    removed.add(segment.metadata());
                } else if (!Collections.disjoint(fragments, segment.fragments())) {
                    return null;
                }
            }
            return CreateIndex.builder()
                    .withNewIndices(List.of(tree.describe(id, fragments, read.version())))
                    .withRemovedIndices(removed)
                    .build();
        };
    }

    /** Replaces fragments by their compacted copy. */
    static Change rewrite(RewriteResult result) {
        return latest -> {
            for (FragmentMetadata original : result.getOriginalFragments()) {
                FragmentMetadata now = latest.fragments().get(original.getId());
                if (now == null
                        || !now.getFiles().equals(original.getFiles())
                        || now.getNumDeletions() != original.getNumDeletions()) {
                    return null;
                }
            }
            RewriteGroup group =
                    RewriteGroup.builder()
                            .oldFragments(result.getOriginalFragments())
                            .newFragments(result.getNewFragments())
                            .build();
            return Rewrite.builder().groups(List.of(group)).rewrittenIndices(List.of()).build();
        };
    }
}
