package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The checkpoint format of a {@link StagedBatch}. */
final class StagedBatchSerializer extends StateSerializer<StagedBatch> {

    StagedBatchSerializer() {
        super("staged batch of a Zarr sink", 1);
    }

    @Override
    protected void write(StagedBatch batch, DataOutputView out) throws IOException {

        out.writeBoolean(batch instanceof StagedBatch.Rows);
        if (batch instanceof StagedBatch.Rows rows) {
            out.writeUTF(rows.encoding());
            rows.chunking().write(out);
            out.writeBoolean(rows.ordered());
            out.writeInt(rows.rowRanges().size());
            for (StagedBatch.RowRange rowRange : rows.rowRanges()) {
                out.writeInt(rowRange.rows());
                writeNames(rowRange.files(), out);
            }
        } else if (batch instanceof StagedBatch.Tiles tiles) {
            out.writeLong(tiles.start());
            tiles.extent().write(out);
            out.writeLong(tiles.rows());
            out.writeLong(tiles.bytes());
            writeNames(tiles.files().keySet(), out);
            writeNames(tiles.files().values(), out);
        }
    }

    @Override
    protected StagedBatch read(int version, DataInputView in) throws IOException {

        if (!in.readBoolean()) {
            return new StagedBatch.Tiles(
                    in.readLong(), Extent.read(in), in.readLong(), in.readLong(), readFiles(in));
        }
        String encoding = in.readUTF();
        Chunking chunking = Chunking.read(in);
        boolean ordered = in.readBoolean();
        List<StagedBatch.RowRange> rowRanges = new ArrayList<>();
        for (int count = in.readInt(); count > 0; count--) {
            rowRanges.add(new StagedBatch.RowRange(in.readInt(), readNames(in)));
        }
        return new StagedBatch.Rows(encoding, chunking, ordered, rowRanges);
    }

    private static void writeNames(Collection<String> names, DataOutputView out)
            throws IOException {
        out.writeInt(names.size());
        for (String name : names) {
            out.writeUTF(name);
        }
    }

    private static List<String> readNames(DataInputView in) throws IOException {
        List<String> names = new ArrayList<>();
        for (int count = in.readInt(); count > 0; count--) {
            names.add(in.readUTF());
        }
        return names;
    }

    private static Map<String, String> readFiles(DataInputView in) throws IOException {
        List<String> keys = readNames(in);
        Map<String, String> files = new LinkedHashMap<>();
        for (String staged : readNames(in)) {
            files.put(keys.get(files.size()), staged);
        }
        return files;
    }
}
