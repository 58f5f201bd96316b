package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.core.source.PathLineage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.SourceLineageVertex;

import java.util.List;

/** Tables as a vertex of Flink's lineage graph. It serves sources and sinks. */
@Internal
public record TableLineage(List<BucketTable> tables) implements SourceLineageVertex {

    @Override
    public Boundedness boundedness() {
        return Boundedness.BOUNDED;
    }

    @Override
    public List<LineageDataset> datasets() {
        return tables.stream()
                .<LineageDataset>map(table -> PathLineage.of(table.path()))
                .distinct()
                .toList();
    }
}
