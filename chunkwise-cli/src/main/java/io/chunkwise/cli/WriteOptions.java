package io.chunkwise.cli;

import io.chunkwise.cli.dataset.OutputDataset;
import io.chunkwise.cli.dataset.TileWorkers;
import io.chunkwise.core.SharedOptions;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.sink.table.NdArraySinkOptions;
import io.chunkwise.ndarray.sink.zarr.ValueEncoding;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.table.factories.FactoryUtil;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

import static org.apache.flink.util.Preconditions.checkArgument;

/** The options of the commands that write a file. */
final class WriteOptions {

    private static final Pattern OUTPUT_OPTION =
            Pattern.compile("(sink|attr)\\..*|fields\\..*\\.(attr\\..*|fill-value|order)");
    private static final Pattern VARIABLE_ATTRIBUTE_OPTION =
            Pattern.compile("fields\\.(.*?)\\.attr\\.(.*)");

    @CommandLine.Option(names = "--overwrite", description = "Replaces the output if it exists.")
    boolean overwrite;

    @CommandLine.Option(
            names = "--chunks",
            paramLabel = "NAME=N,...",
            description = "The lengths of a Zarr store's chunks, such as time=720,lat=19.")
    @Nullable String chunks;

    /** The sink's options that the user gave. */
    final Map<String, String> sink = new LinkedHashMap<>();

    /**
     * Moves the output's options from the given map to {@link #sink}, and checks that the output's
     * format accepts them.
     */
    void takeFrom(Map<String, String> options, FileKind output) {
        options.forEach(
                (key, value) -> {
                    if (OUTPUT_OPTION.matcher(key).matches()) {
                        sink.put(key, value);
                    }
                });
        options.keySet().removeAll(sink.keySet());
        if (chunks != null) {
            sink.put(NdArraySinkOptions.CHUNKS.key(), chunks);
        }
        for (ConfigOption<?> option :
                List.of(
                        NdArraySinkOptions.CHUNKS,
                        NdArraySinkOptions.SHARDS,
                        NdArraySinkOptions.ZARR_VERSION)) {
            checkArgument(
                    output == FileKind.ZARR || !sink.containsKey(option.key()),
                    "Only a .zarr takes %s.",
                    chunks != null ? "--chunks" : "'" + option.key() + "'");
        }
    }

    Configuration parsed() {
        return Configuration.fromMap(sink);
    }

    /**
     * @param remote whether the input or the output is remote. Threads then mostly wait, so there
     *     are more of them.
     */
    TileWorkers workers(Configuration flink, boolean remote) {
        int cores = flink.get(CoreOptions.DEFAULT_PARALLELISM);
        int count = parsed().get(FactoryUtil.SINK_PARALLELISM, remote ? Math.max(8, cores) : cores);
        checkArgument(count > 0, "'sink.parallelism' must be at least 1, but is %s.", count);
        return new TileWorkers(
                count,
                parsed().get(SharedOptions.SINK_MEMORY_BUDGET).getBytes(),
                java.nio.file.Path.of(ConfigurationUtils.parseTempDirectories(flink)[0]));
    }

    /** The variables that are given an attribute. */
    Set<String> variablesWithAttributes() {
        return sink.keySet().stream()
                .map(VARIABLE_ATTRIBUTE_OPTION::matcher)
                .filter(Matcher::matches)
                .map(key -> key.group(1))
                .collect(Collectors.toSet());
    }

    /** The dataset with the attributes that the options set. */
    OutputDataset withAttributes(OutputDataset dataset) {
        return new OutputDataset(
                withAttributes(dataset.attributes(), NdArraySinkOptions.ATTRIBUTE_PREFIX),
                dataset.variables().stream()
                        .map(
                                variable ->
                                        variable.withAttributes(
                                                withAttributes(
                                                        variable.attributes(),
                                                        NdArraySinkOptions.FIELDS_PREFIX
                                                                + variable.name()
                                                                + "."
                                                                + NdArraySinkOptions
                                                                        .ATTRIBUTE_PREFIX)))
                        .toList());
    }

    private Attributes withAttributes(Attributes own, String prefix) {
        Attributes changed = own;
        for (Map.Entry<String, String> option : sink.entrySet()) {
            if (option.getKey().startsWith(prefix)) {
                String name = option.getKey().substring(prefix.length());
                checkArgument(
                        !ValueEncoding.ATTRIBUTES.contains(name),
                        "The option '%s' would change what the stored values mean.",
                        option.getKey());
                changed = changed.with(name, option.getValue());
            }
        }
        return changed;
    }
}
