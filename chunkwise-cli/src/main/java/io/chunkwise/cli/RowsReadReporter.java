package io.chunkwise.cli;

import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** A metric reporter that sums the rows that this JVM's sources have read. */
public final class RowsReadReporter implements MetricReporter, MetricReporterFactory {

    private static final Set<Counter> RUNNING = ConcurrentHashMap.newKeySet();
    private static final LongAdder FINISHED = new LongAdder();

    static long total() {
        return FINISHED.sum() + RUNNING.stream().mapToLong(Counter::getCount).sum();
    }

    @Override
    public MetricReporter createMetricReporter(Properties properties) {
        return this;
    }

    @Override
    public void open(MetricConfig config) {}

    @Override
    public void close() {}

    @Override
    public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
        if (name.equals("numRecordsIn")
                && metric instanceof Counter counter
                && group.getAllVariables()
                        .getOrDefault("<operator_name>", "")
                        .startsWith("Source")) {
            RUNNING.add(counter);
        }
    }

    @Override
    public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {
        if (metric instanceof Counter counter && RUNNING.remove(counter)) {
            FINISHED.add(counter.getCount());
        }
    }
}
