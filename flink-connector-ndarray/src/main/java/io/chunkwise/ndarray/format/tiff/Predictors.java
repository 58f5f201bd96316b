package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.ElementType;

/** Undoes, in place, the differencing along each row that helps a tile to compress. */
final class Predictors {

    private Predictors() {}

    /** Each sample is stored as its difference from the same band's sample in the pixel before. */
    static void undoHorizontal(Bytes rows, int rowSamples, int pixelSamples, ElementType type) {
        byte[] data = rows.array();
        int width = type.width();
        int rowBytes = rowSamples * width;
        int pixelBytes = pixelSamples * width;
        for (int row = rows.offset(); row < rows.offset() + rows.length(); row += rowBytes) {
            for (int at = row + pixelBytes; at < row + rowBytes; at += width) {
                type.putLong(data, at, type.longAt(data, at) + type.longAt(data, at - pixelBytes));
            }
        }
    }

    /** A row has its samples' highest bytes first, then their next, and is differenced by bytes. */
    static void undoFloat(Bytes rows, int rowSamples, int pixelSamples, int width) {
        byte[] data = rows.array();
        byte[] planes = new byte[rowSamples * width];
        for (int row = rows.offset(); row < rows.offset() + rows.length(); row += planes.length) {
            System.arraycopy(data, row, planes, 0, planes.length);
            for (int i = pixelSamples; i < planes.length; i++) {
                planes[i] += planes[i - pixelSamples];
            }
            for (int plane = 0; plane < width; plane++) {
                for (int i = 0; i < rowSamples; i++) {
                    data[row + i * width + width - 1 - plane] = planes[plane * rowSamples + i];
                }
            }
        }
    }
}
