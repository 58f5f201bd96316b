#!/usr/bin/env python3
"""Writes embeddings.zarr: 100 synthetic vectors of 8 floats, from a formula. Needs zarr."""
import numpy as np
import zarr

store = zarr.open_group("embeddings.zarr", mode="w")
values = np.arange(100, dtype="f4")[:, None] + np.arange(8, dtype="f4") / 8
store.array("emb", values, chunks=(50, 8), fill_value=None).attrs["_ARRAY_DIMENSIONS"] = ["id", "component"]
