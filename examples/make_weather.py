#!/usr/bin/env python3
"""Writes weather.zarr: two days of synthetic temperatures, from a formula. Needs xarray and zarr."""
import numpy as np
import pandas as pd
import xarray as xr

time = pd.date_range("2024-06-01", periods=48, freq=pd.Timedelta(hours=1))
lat = np.arange(80, -81, -20.0)
lon = np.arange(0, 360, 30.0)
hour, y, x = np.ix_(np.arange(48), lat, lon)
t2m = 260 + 40 * np.cos(np.radians(y)) - 5 * np.cos(np.radians(15 * hour + x)) + hour / 24
land = (np.add.outer(lat, lon) % 100 < 40)

xr.Dataset(
    {"t2m": (("time", "lat", "lon"), np.round(t2m * 4).astype("f4") / 4, {"units": "K"}), "land": (("lat", "lon"), land)},
    {"time": time, "lat": lat, "lon": lon},
    {"title": "Synthetic weather"},
).to_zarr("weather.zarr", mode="w", encoding={"t2m": {"chunks": (24, 5, 12)}})
