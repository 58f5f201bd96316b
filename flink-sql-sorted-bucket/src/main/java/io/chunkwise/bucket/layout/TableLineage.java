package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.BucketTable;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.LineageDatasetFacet;
import org.apache.flink.streaming.api.lineage.SourceLineageVertex;

import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;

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
                .map(table -> table.path().toUri())
                .distinct()
                .<LineageDataset>map(Folder::new)
                .toList();
    }

    private record Folder(URI uri) implements LineageDataset {
        @Override
        public String name() {
            return uri.getPath();
        }

        @Override
        public String namespace() {
            String scheme = Objects.requireNonNullElse(uri.getScheme(), "file");
            return uri.getAuthority() == null ? scheme : scheme + "://" + uri.getAuthority();
        }

        @Override
        public Map<String, LineageDatasetFacet> facets() {
            return Map.of();
        }
    }
}
