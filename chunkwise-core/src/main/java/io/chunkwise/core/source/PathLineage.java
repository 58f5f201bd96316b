package io.chunkwise.core.source;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.streaming.api.lineage.LineageDatasetFacet;
import org.apache.flink.streaming.api.lineage.LineageVertex;
import org.apache.flink.streaming.api.lineage.SourceLineageVertex;

import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A path as a dataset of Flink's lineage, named as OpenLineage names files and buckets. */
@Internal
public record PathLineage(String namespace, String name) implements LineageDataset {

    public static PathLineage of(Path path) {
        URI uri = path.toUri();
        String scheme = Objects.toString(uri.getScheme(), "file");
        // Whatever stands before the host may be a password.
        return new PathLineage(
                uri.getAuthority() == null
                        ? scheme
                        : scheme + "://" + uri.getAuthority().replaceFirst(".*@", ""),
                uri.getPath());
    }

    public static SourceLineageVertex source(Path path, Boundedness boundedness) {
        return source(List.of(path), boundedness);
    }

    public static SourceLineageVertex source(List<Path> paths, Boundedness boundedness) {
        return new SourceVertex(
                paths.stream().<LineageDataset>map(PathLineage::of).distinct().toList(),
                boundedness);
    }

    public static LineageVertex sink(Path path) {
        return () -> List.of(of(path));
    }

    @Override
    public Map<String, LineageDatasetFacet> facets() {
        return Map.of();
    }

    private record SourceVertex(List<LineageDataset> datasets, Boundedness boundedness)
            implements SourceLineageVertex {}
}
