"""answers.py STORE EXPRESSION... writes a store with masked cells, and prints each expression's values on a line."""
import sys

import numpy as np
import pandas as pd
import xarray as xr

random = np.random.default_rng(0)
values = random.normal(285, 10, (800, 3, 4))
values[random.random(values.shape) < 0.2] = np.nan
values[:, 0, 0] = np.nan
coordinates = {"time": pd.date_range("2023-11-20", periods=800, freq=pd.Timedelta(hours=12)),
               "lat": [-20.0, 40.0, 80.0], "lon": [0.0, 30.0, 60.0, 90.0]}
xr.Dataset({"t2m": (("time", "lat", "lon"), values)}, coordinates).to_zarr(
    sys.argv[1], mode="w", encoding={"t2m": {"chunks": (70, 2, 3)}})

t2m = xr.open_zarr(sys.argv[1], chunks=None).t2m.load()
for expression in sys.argv[2:]:
    answer = eval(expression).transpose("month", "time", "lat", "lon", missing_dims="ignore")
    print(" ".join("NaN" if np.isnan(value) else repr(float(value)) for value in answer.values.ravel()))
