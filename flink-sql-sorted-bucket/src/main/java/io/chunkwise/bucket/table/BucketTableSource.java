package io.chunkwise.bucket.table;

import io.chunkwise.bucket.filter.RowFilter;
import io.chunkwise.bucket.filter.RowFilters;
import io.chunkwise.bucket.scan.BucketScan;
import io.chunkwise.bucket.scan.FileChoice;
import io.chunkwise.bucket.scan.TableRead;
import io.chunkwise.bucket.source.SortedBucketSource;
import io.chunkwise.core.SharedOptions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsStatisticReport;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.types.DataType;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A table as Flink plans it. Unless Chunkwise's planner rules replace it, it is read by row groups
 * and in no order.
 */
@Internal
public final class BucketTableSource
        implements ScanTableSource,
                SupportsProjectionPushDown,
                SupportsReadingMetadata,
                SupportsFilterPushDown,
                SupportsLimitPushDown,
                SupportsStatisticReport {

    private static final String FILE_PATH = "file.path";

    private final ReadableConfig options;

    private TableRead read;
    private long limit;

    BucketTableSource(TableRead read, ReadableConfig options, long limit) {
        this.read = read;
        this.options = options;
        this.limit = limit;
    }

    public TableRead read() {
        return read;
    }

    public ReadableConfig options() {
        return options;
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        BucketScan scan =
                new BucketScan(
                        List.of(read),
                        options.get(SharedOptions.SCAN_MEMORY_BUDGET).getBytes(),
                        limit);
        return SourceProvider.of(
                SortedBucketSource.ofScan(scan), options.get(FactoryUtil.SOURCE_PARALLELISM));
    }

    @Override
    public boolean supportsNestedProjection() {
        return false;
    }

    @Override
    public void applyProjection(int[][] projectedFields, DataType producedDataType) {
        List<String> all = read.table().columns().getFieldNames();
        read =
                read.withColumns(
                        Stream.of(projectedFields).map(field -> all.get(field[0])).toList(),
                        read.withPath());
    }

    @Override
    public Map<String, DataType> listReadableMetadata() {
        return Map.of(FILE_PATH, DataTypes.STRING().notNull());
    }

    @Override
    public void applyReadableMetadata(List<String> metadataKeys, DataType producedDataType) {
        read = read.withColumns(read.columns(), metadataKeys.contains(FILE_PATH));
    }

    /** Filters only rule out files and row groups. Flink applies all of them to what is left. */
    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
        RowFilters forFiles = RowFilters.forFiles(read.table().columns());
        RowFilters forRowGroups = RowFilters.forRowGroups(read.table().columns());
        List<ResolvedExpression> accepted = new ArrayList<>();
        List<RowFilter> fileParts = new ArrayList<>(List.of(read.fileFilter()));
        List<RowFilter> rowGroupParts = new ArrayList<>(List.of(read.filter()));
        for (ResolvedExpression filter : filters) {
            RowFilter part = forFiles.translate(filter);
            if (!part.equals(RowFilter.ALL_ROWS)) {
                accepted.add(filter);
                fileParts.add(part);
                rowGroupParts.add(forRowGroups.translate(filter));
            }
        }
        read = read.withFilters(RowFilters.allOf(fileParts), RowFilters.allOf(rowGroupParts));
        return Result.of(accepted, filters);
    }

    @Override
    public void applyLimit(long newLimit) {
        limit = newLimit;
    }

    @Override
    public TableStats reportStatistics() {
        try {
            return new TableStats(new FileChoice().estimateRows(read));
        } catch (FileNotFoundException notYetWritten) {
            // A plan may be compiled before its table exists.
            return TableStats.UNKNOWN;
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    @Override
    public DynamicTableSource copy() {
        return new BucketTableSource(read, options, limit);
    }

    @Override
    public String asSummaryString() {
        return "SortedBucket";
    }
}
