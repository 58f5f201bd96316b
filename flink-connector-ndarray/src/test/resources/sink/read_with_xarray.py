"""Prints what xarray reads from each Zarr 2 store, as a line of JSON."""
import json
import sys

import numpy as np
import pandas as pd
import xarray as xr


def plain(value):
    if pd.isnull(value):
        return None
    if isinstance(value, np.datetime64):
        # xarray decodes masked times through float64, which is off by some nanoseconds.
        return pd.Timestamp(value).round("us").strftime("%Y-%m-%dT%H:%M:%S.%f")
    if isinstance(value, str):
        return value
    return "-Infinity" if value == -np.inf else float(value)


for path in sys.argv[1:]:
    store = xr.open_zarr(path, consolidated=True, chunks=None)
    xr.testing.assert_identical(store, xr.open_zarr(path, consolidated=False, chunks=None))
    # On Arm this xarray turns every masked time into 1970, so take the mask from before that step.
    raw = xr.open_zarr(path, decode_times=False, chunks=None)
    for name, array in store.data_vars.items():
        if array.dtype.kind == "M":
            store[name] = array.where(raw[name].notnull())
    print(json.dumps({
        "title": store.attrs["title"],
        "units": store.f32.attrs["units"],
        "dimensions": store.vec.dims,
        "values": {name: [plain(value) for value in array.values.ravel()] for name, array in store.variables.items()},
    }))
