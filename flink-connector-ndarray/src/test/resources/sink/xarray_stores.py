"""Stores as xarray writes them, for the sink to extend.

    xarray_stores.py make FOLDER    writes NAME with the first five steps, and NAME.all with all nine
    xarray_stores.py check FOLDER   fails unless NAME now equals NAME.all, and kept its encoding
"""
import json
import pathlib
import sys

import numcodecs as nc
import numpy as np
import pandas as pd
import xarray as xr
import zarr

action, folder = sys.argv[1], pathlib.Path(sys.argv[2])
random = np.random.default_rng(0)
GRID = ("time", "lat", "lon")


def field(*shape, dtype="f4"):
    values = random.normal(280, 10, shape).astype(dtype)
    values.flat[::7] = np.nan
    return values


def weather():
    """xarray's defaults: Blosc, hours since the first step. Also what real archives add to them."""
    time = pd.date_range("2020-01-01", periods=9, freq="6H")
    data = xr.Dataset(
        {
            "t2m": (GRID, field(9, 30, 40), {"units": "K"}),
            "packed": (GRID, field(9, 30, 40)),
            "flipped": (("lon", "time", "lat"), field(40, 9, 30, dtype="f8")),
            "count": (GRID, random.integers(0, 60000, (9, 30, 40), dtype="u2")),
            "land": (("lat", "lon"), random.random((30, 40)) > 0.5),
            "source": ("time", np.array(list("abcdefghi"), dtype="U3")),
            "time_bnds": (("time", "bnds"), np.stack([time, time + pd.Timedelta("6H")], 1)),
            "crs": ((), 4326),
        },
        {"time": ("time", time, {"bounds": "time_bnds"}), "lat": np.linspace(14.5, 0, 30, dtype="f4"), "lon": np.arange(40) * 0.1},
        {"title": "weather"},
    )
    data.time.encoding["units"] = "hours since 2020-01-01"
    return data, {
        "t2m": {"chunks": (2, 30, 40)},
        "packed": {"chunks": (3, 7, 11), "dtype": "i2", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -32767},
        "flipped": {"chunks": (16, 4, 30), "_FillValue": -9999.0},
    }


def model():
    """A model calendar, a dimension without a coordinate, and every codec."""
    codecs = {
        "zstd": {"compressor": nc.Zstd(5)},
        "gzip": {"compressor": nc.GZip(4)},
        "zlib": {"compressor": nc.Zlib(1), "filters": [nc.Shuffle(4)]},
        "lz4": {"compressor": nc.LZ4()},
        "raw": {"compressor": None},
        "bits": {"compressor": nc.Blosc("zstd", 3, nc.Blosc.BITSHUFFLE)},
        "delta": {"compressor": nc.Blosc("blosclz", 5, nc.Blosc.NOSHUFFLE), "filters": [nc.Delta("<i4")]},
    }
    data = xr.Dataset(
        {name: (("time", "cell"), random.integers(-99, 99, (9, 500), dtype="i4")) for name in codecs},
        {"time": xr.cftime_range("2000-02-26", periods=9, freq="12H", calendar="360_day")},
    )
    return data, {"time": {"units": "days since 1850-01-01", "dtype": "f8"}, **{name: {"chunks": (2, 300), **codec} for name, codec in codecs.items()}}


def samples():
    """Rows along one dimension, with chunks that differ and that cut the vectors."""
    data = xr.Dataset(
        {
            "label": ("time", np.array([f"é{i}" for i in range(9)], dtype=object)),
            "code": ("time", np.array([b"ab", b"c", b""] * 3, dtype="S2")),
            "embedding": (("time", "feature"), random.random((9, 10), dtype="f4")),
        },
        {"time": pd.date_range("2021-03-01", periods=9)},
    )
    return data, {"label": {"chunks": (2,)}, "embedding": {"chunks": (3, 4)}}


def add_zarr_array(path, steps):
    """What only zarr itself writes: Fortran order, big-endian numbers and keys with slashes."""
    values = np.arange(9 * 500, dtype=">f8").reshape(9, 500)[:steps]
    array = zarr.open_array(str(path / "fortran"), "w", shape=values.shape, chunks=(2, 300), dtype=">f8", order="F", dimension_separator="/", fill_value=None)
    array[:] = values
    array.attrs["_ARRAY_DIMENSIONS"] = ["time", "cell"]


def described(path):
    documents = {str(file.relative_to(path)): json.loads(file.read_text()) for file in path.rglob(".z[ag]*")}
    return json.dumps({key: {**document, "shape": None, "chunks": None} for key, document in documents.items()}, sort_keys=True)


for build in weather, model, samples:
    part, whole = folder / build.__name__, folder / f"{build.__name__}.all"
    consolidated = build is not model
    if action == "make":
        data, encoding = build()
        for path, steps in (part, 5), (whole, 9):
            data.isel(time=slice(steps)).to_zarr(path, encoding=encoding, consolidated=consolidated)
            if build is model:
                add_zarr_array(path, steps)
    else:
        for trusting in {False, consolidated}:
            xr.testing.assert_identical(*(xr.open_zarr(path, consolidated=trusting, chunks=None) for path in (part, whole)))
        assert described(part) == described(whole)
        assert (part / ".zmetadata").exists() == consolidated
    if action == "check" and build is weather:
        # xarray can go on from where the sink stopped.
        last = xr.open_zarr(whole, chunks=None).isel(time=[8]).drop_vars(["land", "crs"])
        last.to_zarr(part, append_dim="time")
        xr.testing.assert_equal(xr.open_zarr(part, chunks=None)[list(last)].isel(time=[9]), last)
