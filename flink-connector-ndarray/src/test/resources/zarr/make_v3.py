#!/usr/bin/env python3
"""Writes the Zarr 3 fixtures from made-up values. Run it in this folder, with zarr-python 3."""
import numpy as np
import zarr
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, ShardingCodec, TransposeCodec

from digests import write_digests

cube = (np.arange(3 * 6 * 7).reshape(3, 6, 7) * 37 % 101).astype("i4")
root = zarr.open_group("codecs-v3.zarr", mode="w")


def write(name, codecs, chunks=(3, 4, 8), values=cube, where=..., **more):
    array = zarr.create(values.shape, chunks=chunks, dtype=values.dtype, codecs=codecs, store=root.store, path=name,
                        zarr_format=3, **more)
    array[where] = values[where]


def shards(shape, *codecs, **more):
    return ShardingCodec(chunk_shape=shape, codecs=codecs, **more)


write("transposed", [TransposeCodec(order=(2, 0, 1)), BytesCodec(endian="big"), GzipCodec(), Crc32cCodec()])
write("transposed_twice", [TransposeCodec(order=(2, 0, 1)), TransposeCodec(order=(0, 2, 1)), BytesCodec()])
write("v2_keys", [BytesCodec(), BloscCodec(cname="zstd", shuffle="bitshuffle")], chunk_key_encoding=("v2", "."))
write("dotted_keys", [BytesCodec()], chunk_key_encoding=("default", "."))
write("sharded", [shards((1, 2, 4), BytesCodec(), GzipCodec())], fill_value=-7, where=np.s_[1:, :3, :5])
write("index_first", [shards((3, 2, 2), TransposeCodec(order=(2, 1, 0)), BytesCodec(), index_location="start")])
write("nested", [shards((3, 2, 4), shards((1, 2, 2), BytesCodec()))], chunks=(3, 6, 8), fill_value=-5)
write("shard_then_gzip", [shards((1, 2, 4), BytesCodec()), GzipCodec()], chunks=(3, 6, 4))
write("transpose_then_shard", [TransposeCodec(order=(2, 0, 1)), shards((1, 1, 1), BytesCodec())], chunks=(3, 2, 7), fill_value=-1)
write("half", [BytesCodec()], values=cube.astype("f2") / 8, fill_value=np.inf, where=np.s_[:, :4])
write("complex", [shards((1, 2, 4), BytesCodec())], values=cube + 1j / (cube + 1), fill_value=1 - 2j, where=np.s_[1:, :4])
write("scalar", [BytesCodec()], chunks=(), values=np.array(2.5))
write_digests("codecs-v3", root)
