package io.chunkwise.cli.netcdf;

import io.chunkwise.cli.dataset.OutputDataset;
import io.chunkwise.cli.dataset.OutputFile;
import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.cli.dataset.TileWorkers;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.codec.ByteSwap;
import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Writes a dataset as one NetCDF-3 file. Every cell's place is known, so tiles are written in any
 * order.
 */
public final class NetcdfWriter {

    private NetcdfWriter() {}

    /**
     * @param keepsTypes whether data in 64-bit integers keeps that type even if 32 bits would hold
     *     it. Coordinates and times are always narrowed where possible.
     */
    public static void write(
            OutputDataset source, boolean keepsTypes, OutputFile file, TileWorkers workers)
            throws IOException {
        OutputDataset dataset =
                source.map(
                        variable ->
                                ClassicTypes.of(
                                        variable,
                                        !keepsTypes
                                                || source.role(variable) != Field.Role.DATA
                                                || variable.field().kind() == ValueKind.TIME));
        NetcdfHeader header;
        try {
            header = new NetcdfHeader(dataset);
        } catch (IOException e) {
            throw file.refusal(String.valueOf(e.getMessage()));
        }
        // The last variable's padding belongs to the file.
        file.write(Bytes.wrap(new byte[1]), header.fileLength() - 1);
        file.write(Bytes.wrap(header.toBytes()), 0);
        List<TileWorkers.Task> tasks = new ArrayList<>();
        for (OutputVariable variable : dataset.variables()) {
            tasks.add(task(variable, header.offset(tasks.size()), file));
        }
        workers.write(tasks);
    }

    /** The cells in big-endian byte order. The input is not closed. */
    static Bytes bigEndian(Bytes cells, ElementType type) {
        // Swapping is its own inverse.
        return type.width() == 1
                ? cells.borrow(0, cells.length())
                : new ByteSwap(type.width()).decode(cells, cells.length());
    }

    /** Each tile is one stretch of the file. */
    private static TileWorkers.Task task(OutputVariable variable, long offset, OutputFile file) {
        long[] shape = variable.shape();
        int width = variable.type().width();
        int[] tileShape = ContiguousChunks.cut(shape, variable.type());
        Box whole = Box.whole(variable.dimensions());
        return new TileWorkers.Task(
                variable,
                IntStream.of(tileShape).boxed().toList(),
                (position, tile, blank) -> {
                    long first = 0;
                    for (int axis = 0; axis < shape.length; axis++) {
                        first = first * shape[axis] + position[axis] * tileShape[axis];
                    }
                    Cells cells = tile.get(0);
                    int length = (int) whole.within(position, tileShape).size() * width;
                    try (Bytes swapped =
                            bigEndian(
                                    Bytes.wrap(cells.bytes()).borrow(cells.offset(), length),
                                    variable.type())) {
                        file.write(swapped, offset + first * width);
                    }
                });
    }
}
