package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.model.Limits;

import java.io.IOException;

/**
 * An array's shape, and how far it can grow.
 *
 * @param limits the length to which each dimension can grow, or {@link Hdf5File#UNDEFINED}
 * @param isNull whether there are no cells at all, not even the one of a scalar
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record Dataspace(long[] shape, long[] limits, boolean isNull) {

    private static final int NULL = 2;

    static Dataspace read(Hdf5File file, FileCursor message) throws IOException {
        int version = message.u8();
        int rank = message.u8();
        boolean hasLimits = (message.u8() & 1) != 0;
        boolean isNull = message.u8() == NULL && version == 2;
        file.require(
                (version == 1 || version == 2) && rank <= Limits.MAX_RANK,
                "a dataspace is invalid");
        message.skip(version == 1 ? 4 : 0);
        long[] shape = new long[rank];
        for (int axis = 0; axis < rank; axis++) {
            shape[axis] = file.length(message);
        }
        long[] limits = shape.clone();
        for (int axis = 0; hasLimits && axis < rank; axis++) {
            limits[axis] = file.limit(message);
            file.require(
                    limits[axis] == Hdf5File.UNDEFINED || limits[axis] >= shape[axis],
                    "an array is longer than its own limit");
        }
        return new Dataspace(shape, limits, isNull);
    }

    long cells() {
        return isNull ? 0 : Limits.product(shape);
    }
}
