package io.chunkwise.cli;

import io.chunkwise.cli.dataset.DatasetReader;
import io.chunkwise.cli.dataset.OutputDataset;
import io.chunkwise.cli.dataset.OutputFile;
import io.chunkwise.cli.dataset.TileWorkers;
import io.chunkwise.cli.geotiff.GeoTiffWriter;
import io.chunkwise.cli.netcdf.NetcdfWriter;
import io.chunkwise.cli.zarr.ZarrWriter;
import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.sink.table.NdArraySinkOptions;
import io.chunkwise.ndarray.table.NdArrayOptions;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.factories.FactoryUtil;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;

/** {@code chunkwise convert}. It needs no SQL, and so starts no cluster. */
@CommandLine.Command(
        name = "convert",
        description =
                "Copies a dataset, or joins a collection, into one Zarr store, NetCDF file or GeoTIFF.")
final class ConvertCommand implements Callable<Integer> {

    private static final Set<FileKind> KINDS =
            EnumSet.of(FileKind.ZARR, FileKind.NETCDF, FileKind.GEOTIFF);

    private static final Set<String> KNOWN_OPTIONS =
            Stream.of(
                            NdArrayOptions.GROUP,
                            NdArrayOptions.PATH_PATTERN,
                            NdArraySinkOptions.ZARR_VERSION,
                            NdArraySinkOptions.CHUNKS,
                            NdArraySinkOptions.SHARDS,
                            SharedOptions.SINK_MEMORY_BUDGET,
                            FactoryUtil.SINK_PARALLELISM)
                    .map(ConfigOption::key)
                    .collect(Collectors.toCollection(TreeSet::new));

    @CommandLine.Spec CommandLine.Model.CommandSpec command;
    @CommandLine.Mixin FlinkOptions flink;
    @CommandLine.Mixin PathArgument source;
    @CommandLine.Mixin WriteOptions writeOptions;

    @CommandLine.Parameters(
            index = "1",
            paramLabel = "TARGET",
            description = "A name that ends in .zarr, .nc or .tif.")
    String target = "";

    @CommandLine.Option(
            names = "--variables",
            split = ",",
            paramLabel = "NAME",
            description = "Copies only these, with their coordinates.")
    List<String> variables = new ArrayList<>();

    @CommandLine.Option(
            names = "--along",
            paramLabel = "DIMENSION",
            description =
                    "Puts a collection's files end to end along this dimension, in the order of their paths.")
    @Nullable String along;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Configuration configuration = flink.load();
        Path to = Storage.parse(target);
        FileKind kind = FileKind.of(to, KINDS);
        for (String key : source.options.keySet()) {
            checkArgument(
                    KNOWN_OPTIONS.contains(key) || key.matches("(fields\\..*\\.)?attr\\..+"),
                    "The convert command has no option '%s'. It takes attr.NAME, fields.VARIABLE.attr.NAME and %s.",
                    key,
                    String.join(", ", KNOWN_OPTIONS));
        }
        writeOptions.takeFrom(source.options, kind);
        Configuration options = Configuration.fromMap(source.options);
        Location location =
                new Location(Storage.parse(source.path), options.get(NdArrayOptions.PATH_PATTERN));
        TileWorkers workers =
                writeOptions.workers(
                        configuration, Storage.isRemote(location.path()) || Storage.isRemote(to));
        Storage storage = new Storage();
        DatasetReader reader =
                new DatasetReader(
                        storage,
                        location,
                        new DatasetReader.Request(
                                variables, along, writeOptions::withAttributes, to));
        Progress progress = new Progress(command.commandLine().getErr(), workers::progress);
        OutputDataset written;
        try (progress) {
            written =
                    kind == FileKind.ZARR
                            ? writeStore(reader, storage, to, workers)
                            : writeFile(reader, storage, to, kind, workers);
        } finally {
            storage.abandonChecks();
        }
        command.commandLine()
                .getOut()
                .printf(
                        Locale.ROOT,
                        "Wrote %s: %d variables on %s%n",
                        Storage.display(to),
                        written.variables().size(),
                        written.dimensions());
        return 0;
    }

    private OutputDataset writeStore(
            DatasetReader reader, Storage storage, Path to, TileWorkers workers)
            throws IOException, InterruptedException {
        try (ZarrTarget folder = new ZarrTarget(to, writeOptions.overwrite)) {
            Map<String, OutputDataset> groups = new LinkedHashMap<>();
            for (Deque<String> unread = new ArrayDeque<>(List.of("")); !unread.isEmpty(); ) {
                String groupPath = unread.remove();
                DatasetReader.GroupContents contents =
                        open(reader, (group() + "/" + groupPath).replaceAll("^/+|/+$", ""));
                groups.put(groupPath, contents.dataset());
                if (variables.isEmpty()) {
                    contents.groups()
                            .forEach(
                                    name ->
                                            unread.add(
                                                    groupPath.isEmpty()
                                                            ? name
                                                            : groupPath + "/" + name));
                }
            }
            requireAttributeTargetsExist(groups.values());
            ZarrWriter.write(groups, to, writeOptions.parsed(), workers, storage::confirmReads);
            folder.keep();
            return requireNonNull(groups.get(""));
        }
    }

    private OutputDataset writeFile(
            DatasetReader reader, Storage storage, Path to, FileKind kind, TileWorkers workers)
            throws IOException {
        try (OutputFile file = new OutputFile(to, writeOptions.overwrite)) {
            DatasetReader.GroupContents contents = open(reader, group());
            if (!contents.groups().isEmpty()
                    && variables.isEmpty()
                    && !source.options.containsKey(NdArrayOptions.GROUP.key())) {
                throw file.refusal(
                        "only a .zarr can hold the groups "
                                + contents.groups()
                                + ". Choose one with -o group=NAME, or the root alone with -o group=/");
            }
            requireAttributeTargetsExist(List.of(contents.dataset()));
            if (kind == FileKind.NETCDF) {
                NetcdfWriter.write(contents.dataset(), /* keepsTypes= */ true, file, workers);
            } else {
                GeoTiffWriter.write(contents.dataset(), file, workers);
            }
            storage.confirmReads();
            file.publish();
            return contents.dataset();
        }
    }

    private DatasetReader.GroupContents open(DatasetReader reader, String group)
            throws IOException {
        DatasetReader.GroupContents contents = reader.open(group);
        for (String reason : contents.skipReasons()) {
            command.commandLine().getErr().println("warning: a variable is not copied: " + reason);
        }
        return contents;
    }

    private void requireAttributeTargetsExist(Collection<OutputDataset> datasets) {
        for (String name : writeOptions.variablesWithAttributes()) {
            checkArgument(
                    datasets.stream().anyMatch(dataset -> dataset.variable(name).isPresent()),
                    "An option sets an attribute of '%s', but there is no such variable.",
                    name);
        }
    }

    private String group() {
        return source.options.getOrDefault(NdArrayOptions.GROUP.key(), "");
    }
}
