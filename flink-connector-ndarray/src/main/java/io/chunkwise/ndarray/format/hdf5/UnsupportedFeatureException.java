package io.chunkwise.ndarray.format.hdf5;

import java.io.IOException;

/** Valid HDF5 that cannot be read. It stops one array, where damage stops the whole file. */
final class UnsupportedFeatureException extends IOException {

    private static final long serialVersionUID = 1L;

    UnsupportedFeatureException(String feature) {
        super(feature);
    }
}
