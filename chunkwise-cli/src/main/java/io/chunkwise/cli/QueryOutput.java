package io.chunkwise.cli;

import io.chunkwise.cli.dataset.DatasetReader;
import io.chunkwise.cli.dataset.OutputDataset;
import io.chunkwise.cli.dataset.OutputFile;
import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.cli.dataset.Recoding;
import io.chunkwise.cli.dataset.TemporaryPath;
import io.chunkwise.cli.dataset.TileWorkers;
import io.chunkwise.cli.geotiff.GeoTiffWriter;
import io.chunkwise.cli.netcdf.NetcdfWriter;
import io.chunkwise.cli.picture.Picture;
import io.chunkwise.cli.rows.ArrowRows;
import io.chunkwise.cli.rows.ParquetRows;
import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.sink.table.NdArraySinkOptions;
import io.chunkwise.ndarray.table.NdArrayTableFactory;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.time.ZoneId;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ExecutionException;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Writes a query's result to a file. A grid always goes through the Zarr sink, which finds its
 * coordinates and carries its metadata. For NetCDF, GeoTIFF and PNG, the sink writes a temporary
 * store, which is then converted.
 */
final class QueryOutput {

    private final Path target;
    private final FileKind kind;
    private final WriteOptions options;
    private final List<String> dimensions;
    private final PrintWriter err;

    /**
     * @param dimensions the columns that are a grid's dimensions, or empty to use the result's
     *     coordinate columns
     */
    QueryOutput(
            Path target,
            FileKind kind,
            WriteOptions options,
            List<String> dimensions,
            PrintWriter err) {
        this.target = target;
        this.kind = kind;
        this.options = options;
        this.dimensions = dimensions;
        this.err = err;
    }

    /** Takes a query's rows. */
    @FunctionalInterface
    interface RowWriter {
        void write(Iterator<RowData> rows, RowType columns) throws IOException;
    }

    static void writeRows(Table result, PrintWriter err, RowWriter writer) throws Exception {
        Progress progress = new Progress(err);
        try (progress;
                CloseableIterator<RowData> rows =
                        ((TableResultInternal) result.execute()).collectInternal()) {
            writer.write(
                    rows,
                    (RowType) result.getResolvedSchema().toSourceRowDataType().getLogicalType());
        }
    }

    void write(Table result, TableConfig session) throws Exception {
        if (kind == FileKind.ZARR) {
            try (ZarrTarget folder = new ZarrTarget(target, options.overwrite)) {
                insert(result, target);
                folder.keep();
            }
            return;
        }
        try (OutputFile file = new OutputFile(target, options.overwrite)) {
            switch (kind) {
                case PARQUET ->
                        writeRows(
                                result,
                                err,
                                (rows, columns) -> ParquetRows.write(rows, columns, file.stream()));
                case ARROW ->
                        writeRows(
                                result,
                                err,
                                (rows, columns) ->
                                        ArrowRows.writeFile(rows, columns, file.stream()));
                case CSV -> writeCsv(result, session.getLocalTimeZone(), file);
                case ZARR, NETCDF, GEOTIFF, PNG ->
                        writeGrid(result, (Configuration) session.getRootConfiguration(), file);
            }
            file.publish();
        }
    }

    private void writeCsv(Table result, ZoneId zone, OutputFile file) throws Exception {
        Progress progress = new Progress(err);
        try (progress;
                CloseableIterator<Row> rows = result.execute().collect()) {
            new ResultPrinter(
                            result.getResolvedSchema().getColumnNames(),
                            /* changelog= */ false,
                            zone,
                            new PrintWriter(file.stream(), false, UTF_8))
                    .print(rows, OutputFormat.CSV);
        } catch (IOException e) {
            file.requireWritten();
            throw e;
        }
    }

    private void writeGrid(Table result, Configuration flink, OutputFile file) throws Exception {
        java.nio.file.Path folder =
                Files.createTempDirectory(
                        java.nio.file.Path.of(ConfigurationUtils.parseTempDirectories(flink)[0]),
                        "chunkwise-result-");
        TemporaryPath scratch = new TemporaryPath(folder);
        Path store = Storage.parse(folder.resolve("result.zarr").toString());
        TileWorkers workers = options.workers(flink, /* remote= */ false);
        Storage storage = new Storage();
        try (scratch) {
            insert(result, store);
            Progress progress = new Progress(err, workers::progress);
            try (progress) {
                OutputDataset grid =
                        new DatasetReader(
                                        storage,
                                        new Location(store, ""),
                                        DatasetReader.Request.EVERYTHING)
                                .open("")
                                .dataset();
                switch (kind) {
                    case NETCDF ->
                            NetcdfWriter.write(
                                    grid.map(QueryOutput::inLongestTimeUnit),
                                    /* keepsTypes= */ false,
                                    file,
                                    workers);
                    case GEOTIFF ->
                            GeoTiffWriter.write(
                                    grid.map(QueryOutput::asFloatsIfWide), file, workers);
                    default -> Picture.write(grid, file);
                }
            }
        } finally {
            storage.abandonChecks();
        }
    }

    /**
     * Recodes times to a longer unit where possible. The sink stores microseconds, which few NetCDF
     * tools know.
     */
    private static OutputVariable inLongestTimeUnit(OutputVariable variable) throws IOException {
        return variable.field().kind() == ValueKind.TIME
                        && !variable.attributes().text("units").startsWith("nano")
                ? Recoding.toCommonTimes(List.of(variable), /* hasGaps= */ false).get(0)
                : variable;
    }

    /**
     * Turns maps of 64-bit integers, as from COUNT, into doubles, since few raster tools know such
     * integers.
     */
    private static OutputVariable asFloatsIfWide(OutputVariable variable) {
        return variable.dimensions().size() > 1 && variable.type().equals(Recoding.INT64)
                ? Recoding.toFloats(variable, Recoding.FLOAT64)
                : variable;
    }

    private void insert(Table result, Path store) throws IOException {
        Schema.Builder schema = Schema.newBuilder();
        for (Column column : result.getResolvedSchema().getColumns()) {
            // Zarr has no decimals, and a literal such as 273.15 gives a column that type.
            DataType type =
                    column.getDataType().getLogicalType() instanceof DecimalType decimal
                                    && decimal.getScale() > 0
                            ? DataTypes.DOUBLE()
                            : column.getDataType();
            schema.column(
                    column.getName(),
                    dimensions.contains(column.getName()) ? type.notNull() : type);
        }
        TableDescriptor.Builder table =
                TableDescriptor.forConnector(NdArrayTableFactory.IDENTIFIER)
                        .option(SharedOptions.PATH, Storage.format(store));
        if (dimensions.isEmpty()) {
            table.option(NdArraySinkOptions.INFER_DIMENSIONS, true);
        } else {
            checkArgument(
                    result.getResolvedSchema().getColumnNames().containsAll(dimensions),
                    "--dimensions takes columns of the result, which are %s.",
                    result.getResolvedSchema().getColumnNames());
            schema.primaryKey(dimensions);
        }
        options.sink.forEach(table::option);
        Progress progress = new Progress(err);
        try (progress) {
            result.executeInsert(table.schema(schema.build()).build(), true).await();
        } catch (ExecutionException | RuntimeException e) {
            throw new IOException(
                    Failures.explain(e)
                            .replace(store.toString(), Storage.display(target))
                            .replaceFirst(
                                    " (Without|Declare) a primary key.*",
                                    " Name the grid's columns with --dimensions, or write a .parquet or .csv."),
                    e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException(
                    "Interrupted while writing " + Storage.display(target));
        }
    }
}
