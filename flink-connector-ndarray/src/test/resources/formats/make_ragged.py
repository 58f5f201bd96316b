#!/usr/bin/env python3
"""Writes the ragged arrays in this folder, from made-up values. Needs python3-netcdf4."""
import netCDF4
import numpy as np


def write(name, dimensions, variables):
    with netCDF4.Dataset(name, "w", format="NETCDF3_CLASSIC") as f:
        for dimension, length in dimensions.items():
            f.createDimension(dimension, length)
        for key, (dtype, axes, cells, attributes) in variables.items():
            variable = f.createVariable(key, dtype, axes.split(), fill_value=attributes.pop("_FillValue", None))
            variable.set_auto_maskandscale(False)
            variable.setncatts(attributes)
            variable[:] = cells


def chars(*texts):
    return netCDF4.stringtochar(np.array(texts, "S4"))


write("ragged-casts.nc", {"casts": 4, "z_obs": 7, "salt_obs": 4, "length": 4, "two": 2}, {
    "ship": ("S1", "casts length", chars("ada", "bo", "cy", "dee"), {}),
    "time": ("i4", "casts", [0, 31, 60, 91], {"units": "days since 2020-01-01"}),
    "z_count": ("i4", "casts", [2, -1, 3, 1], {"sample_dimension": "z_obs", "_FillValue": -1}),
    "salt_count": ("i2", "casts", [0, 0, 2, 2], {"sample_dimension": "salt_obs"}),
    "z": ("f4", "z_obs", [0, 5, 0, 10, 20, 1, 99], {}),
    "z_range": ("i1", "two z_obs", [range(7), range(10, 17)], {}),
    "salt": ("i2", "salt_obs", [60, -9, 62, 63], {"scale_factor": 0.5, "_FillValue": -9}),
    "flag": ("i1", "salt_obs", [-128, -1, 0, 127], {"_Unsigned": "true"}),
    "note": ("S1", "salt_obs length", chars("ok", "", "odd", "ok"), {})})

write("ragged-stations.nc", {"station": 2, "profile": 4, "obs": None}, {
    "station": ("i4", "station", [70, 80], {}),
    "owner": ("i4", "profile", [1, 0, -1, 1], {"instance_dimension": "station", "_FillValue": -1}),
    "size": ("i4", "profile", [2, 1, 1, 2], {"sample_dimension": "obs"}),
    "hour": ("i2", "profile", [6, 7, 8, 9], {}),
    "t": ("f8", "obs", [1, 2, 3, 4, 5, 6], {})})
