#!/usr/bin/env python3
"""Writes files of made-up values that are large enough to be read in part: make_scans.py DIR."""
import os
import sys

import netCDF4
import numpy as np
import rasterio
from rasterio.transform import Affine

os.chdir(sys.argv[1])
row, column = np.indices((2048, 2048), "i4")
for name, transform in (("upright.tif", Affine(1, 0, 0, 0, -1, 0)), ("rotated.tif", Affine(0.8, 0.6, 0, 0.6, -0.8, 0))):
    with rasterio.open(name, "w", driver="GTiff", width=2048, height=2048, count=2, dtype="int32", crs="EPSG:32633",
                       transform=transform, tiled=True, blockxsize=128, blockysize=128) as f:
        f.write(np.stack([row, column]))

with netCDF4.Dataset("casts.nc", "w", format="NETCDF3_CLASSIC") as f:
    f.createDimension("cast", 4000)
    f.createDimension("obs", 4_000_000)
    f.createVariable("lat", "f8", ("cast",))[:] = np.arange(4000) / 100
    f.createVariable("size", "i4", ("cast",))[:] = 1000
    f["size"].sample_dimension = "obs"
    f.createVariable("v", "i4", ("obs",))[:] = np.arange(4_000_000)

for name, flavour, options in (("grid3.nc", "NETCDF3_CLASSIC", {}),
                               ("grid4.nc", "NETCDF4", {"zlib": True, "chunksizes": (256, 1024)})):
    with netCDF4.Dataset(name, "w", format=flavour) as f:
        f.createDimension("y", 2048)
        f.createDimension("x", 2048)
        f.createVariable("v", "i4", ("y", "x"), **options)[:] = row * 2048 + column
