#!/usr/bin/env python3
"""Writes the Zarr 2 fixtures from made-up values, and what their writers read back.

Run it in this folder, with zarr-python 2, numcodecs (with Snappy), xarray and cftime.
"""
import json

import cftime
import numcodecs as nc
import numpy as np
import xarray as xr
import zarr

from digests import write_digests

random = np.random.default_rng(2)


def codecs():
    root = zarr.open_group("codecs-v2.zarr", mode="w")
    # Compressible, but with repeats further apart than BloscLZ's near matches reach.
    far = np.tile(np.concatenate([random.integers(0, 256, 300), np.zeros(9000)]), 3).astype("u1")
    root.array("blosclz_far", far, compressor=nc.Blosc("blosclz", 9, 0))
    ramp = np.arange(2611) // 7
    for name in ("blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"):
        for shuffle, dtype in ((0, "<i2"), (1, "<f4"), (2, "<f8")):
            root.array(f"blosc_{name}_{shuffle}", ramp.astype(dtype), compressor=nc.Blosc(name, 5, shuffle, 4096))
    root.array("blosc_blocks", (np.arange(150001) // 999).astype("<i4"), chunks=150001, compressor=nc.Blosc("lz4", 1, 1))
    root.array("blosc_stored", random.integers(0, 256, 200).astype("u1"), compressor=nc.Blosc("lz4"))
    small = (np.arange(35).reshape(5, 7) * 37 % 101) - 20
    for name, codec in (("zstd", nc.Zstd()), ("gzip", nc.GZip()), ("zlib", nc.Zlib()), ("lz4", nc.LZ4())):
        root.array(name, small.astype("<i4"), chunks=(5, 4), compressor=codec)
    for dtype in "|i1 |u1 >i2 <u2 >u4 <i8 >u8 <f2 >f2 >f4 >f8 <c8 >c16 |b1".split():
        root.array("type_" + dtype.replace("<", "l").replace(">", "b").replace("|", ""),
                   small.astype(dtype), chunks=(5, 7), order="F", compressor=None)
    filters = {
        "delta": ("<i8", [nc.Delta("<i8", "<i2")]),
        "delta_float": ("<f4", [nc.Delta("<f4")]),
        "delta_big_endian": (">i4", [nc.Delta(">i4")]),
        "shuffle": ("<f8", [nc.Shuffle(8)]),
        "scaled": ("<f8", [nc.FixedScaleOffset(-20.5, 10, "<f8", "<u2"), nc.Delta("<u2"), nc.Shuffle(2)]),
        "quantize": ("<f8", [nc.Quantize(1, "<f8", "<f4")]),
        "astype": ("<i8", [nc.AsType("<i2", "<i8")]),
        "compressed_twice": ("<i4", [nc.Zlib(), nc.LZ4()]),
    }
    for name, (dtype, chain) in filters.items():
        root.array(name, small.astype(dtype), chunks=(5, 7), filters=chain, compressor=nc.Zstd())
    sparse = root.full("sparse", fill_value=-2.5, shape=(5, 7), chunks=(2, 3), dtype=">f2", dimension_separator="/")
    sparse[2:4, 3] = 9
    zarr.consolidate_metadata("codecs-v2.zarr")
    write_digests("codecs-v2", root)


def conventions():
    cells = np.arange(12.0).reshape(4, 3)
    holes = np.where(cells % 5 == 1, np.nan, cells)
    data = xr.Dataset(
        {
            "packed": (("time", "station"), 270 + holes / 4, {"units": "K", "valid_range": [200, 330]}),
            "swapped": (("station", "time"), holes.T.astype("f4")),
            "counts": (("time", "station"), holes),
            "flag": ("time", [True, False, False, True]),
            "huge": ("station", np.array([0, 2**63, 2**64 - 1], "u8")),
            "name": ("station", np.array(["Åre", "𝛑", "a'b"], object)),
            "wide": ("station", np.array(["Åre", "𝛑", "c"], "U4")),
            "code": ("station", np.array([b"ab", b"cde", b"f"], "S3")),
            "time_bounds": (("time", "side"), np.datetime64("2020-02-28", "ns") + np.timedelta64(12, "h") * (np.arange(4)[:, None] + [0, 1])),
            "model": ("time", [cftime.Datetime360Day(2001, 2, 27 + i, 6) for i in range(4)]),
            "depth_mean": ("depth", [1.5, 2.5]),
            "height": 2.0,
        },
        {
            "time": ("time", np.datetime64("2020-02-28T06", "ns") + np.timedelta64(12, "h") * np.arange(4), {"bounds": "time_bounds"}),
            "depth": np.array([-73.4, 0.1], "f4"),
            "lat": ("station", [40.1, -3.5, 63.75]),
        },
        {"title": "made up"},
    )
    data.to_zarr("conventions.zarr", mode="w", encoding={
        "packed": {"dtype": "i2", "scale_factor": 0.25, "add_offset": 270.0, "_FillValue": -999, "chunks": (3, 2)},
        "swapped": {"chunks": (2, 2)},
        "counts": {"dtype": "i4", "_FillValue": -1},
        "code": {"dtype": "S1"},
        "time": {"units": "hours since 1900-01-01"},
    })
    root = zarr.open_group("conventions.zarr")
    for name, values in (("stamp", np.array(["1969-12-31T23:59:59.123456", "NaT", "2262-01-01"], "M8[ns]")),
                         ("month", np.array(["1969-11", "2020-02", "NaT"], "M8[M]"))):
        root.array(name, values, fill_value=None).attrs["_ARRAY_DIMENSIONS"] = ["station"]
    zarr.consolidate_metadata("conventions.zarr")


def calendars():
    cases = []
    for calendar in ("standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"):
        for units in ("days since 0001-01-01", "hours since 1582-10-04 12:00:00", "minutes since 2000-2-28 1:2:3"):
            numbers = [0, 12, 36.5, *random.integers(0, 900000, 6).tolist()]
            dates = cftime.num2date(numbers, units, calendar)
            cases.append({"calendar": calendar, "units": units, "numbers": numbers,
                          "dates": [d.isoformat() for d in dates], "days_of_year": [d.dayofyr for d in dates]})
    with open("calendars.json", "w") as out:
        out.write("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")


codecs()
conventions()
calendars()
