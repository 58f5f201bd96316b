package io.chunkwise.bucket.scan;

import io.chunkwise.core.SharedOptions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.RowType;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * All that a source reads.
 *
 * @param roots one tree, or one table for each side of a co-group
 * @param budgetBytes {@code scan.memory-budget}
 * @param limit how many records a reader needs to emit at most
 */
@Internal
public record BucketScan(List<ScanStep> roots, long budgetBytes, long limit)
        implements Serializable {

    public BucketScan {
        if (budgetBytes <= 0) {
            throw new ValidationException(
                    "'" + SharedOptions.SCAN_MEMORY_BUDGET.key() + "' must be more than 0 bytes.");
        }
    }

    public Stream<ScanStep> steps() {
        return roots.stream().flatMap(ScanStep::steps);
    }

    /** The types of the rows that Flink hands to the readers, by the numbers of those inputs. */
    public List<RowType> inputTypes() {
        Map<Integer, RowType> types = new TreeMap<>();
        for (ScanStep step : steps().toList()) {
            if (step instanceof BroadcastJoin join) {
                types.put(join.input(), join.tableType());
            } else if (step instanceof ShuffledInput input) {
                types.put(input.input(), input.type());
            }
        }
        return List.copyOf(types.values());
    }

    /** The inputs whose rows go to the readers of their buckets. */
    public List<ShuffledInput> shuffledInputs() {
        return steps().filter(ShuffledInput.class::isInstance)
                .map(ShuffledInput.class::cast)
                .toList();
    }

    /** The table reads, in the order in which they are opened. */
    public List<TableRead> reads() {
        return steps().filter(TableRead.class::isInstance).map(TableRead.class::cast).toList();
    }

    /** Whether a split is a bucket in key order, rather than any row groups. */
    public boolean isKeyed() {
        return !reads().get(0).order().isEmpty();
    }

    /** The bucket count that divides those of all the tables. */
    public int buckets() {
        return reads().stream().mapToInt(read -> read.table().buckets()).min().orElseThrow();
    }

    /**
     * A hash of the row group filters and sort orders, which decide what row a checkpoint's
     * position means. A restore is refused if the hash differs.
     */
    public int fingerprint() {
        return reads().stream()
                .map(read -> read.filter() + " by " + read.order())
                .toList()
                .hashCode();
    }
}
