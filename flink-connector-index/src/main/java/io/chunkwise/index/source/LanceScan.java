package io.chunkwise.index.source;

import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.VersionChoice;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * What a source reads, and how.
 *
 * @param version the version to read, or to start following from
 * @param origin the metadata that follows the columns in each row
 * @param filter a predicate in Lance's SQL
 * @param following null for a bounded scan
 */
@Internal
public record LanceScan(
        LanceLocation location,
        VersionChoice version,
        RowType columns,
        List<RowOrigin> origin,
        @Nullable String filter,
        long limit,
        long budgetBytes,
        @Nullable FollowSettings following)
        implements Serializable {

    public LanceScan {
        checkArgument(budgetBytes > 0, "'scan.memory-budget' must be more than 0 bytes.");
        checkArgument(
                filter == null || following == null || following.key().isEmpty(),
                "A changelog cannot have a filter, which would hide the updates that make a row fail it.");
    }

    /** The key by which updates and deletes are emitted; empty if the rows are all inserts. */
    List<String> changelogKey() {
        return following == null ? List.of() : following.key();
    }

    RowType producedType() {
        List<RowType.RowField> fields = new ArrayList<>(columns.getFields());
        origin.forEach(
                part -> fields.add(new RowType.RowField("$" + part.key(), new BigIntType(false))));
        return new RowType(columns.isNullable(), fields);
    }
}
