package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.memory.Bytes;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import net.jpountz.lz4.LZ4Factory;

/** Compresses bytes as one block. */
enum BlockCompressor {
    LZ4 {
        @Override
        int bound(int length) {
            return LZ4Factory.fastestInstance().fastCompressor().maxCompressedLength(length);
        }

        @Override
        int compressInto(Bytes plain, int level, Bytes target) {
            return LZ4Factory.fastestInstance()
                    .fastCompressor()
                    .compress(
                            plain.array(),
                            plain.offset(),
                            plain.length(),
                            target.array(),
                            target.offset(),
                            target.length());
        }
    },
    ZSTD {
        @Override
        int bound(int length) {
            return Math.toIntExact(Zstd.compressBound(length));
        }

        @Override
        int compressInto(Bytes plain, int level, Bytes target) {
            try (ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(level).setChecksum(true)) {
                return zstd.compressByteArray(
                        target.array(),
                        target.offset(),
                        target.length(),
                        plain.array(),
                        plain.offset(),
                        plain.length());
            }
        }
    };

    /** The largest compressed size of this many bytes. */
    abstract int bound(int length);

    /** Returns how much of the target it used. */
    abstract int compressInto(Bytes plain, int level, Bytes target);

    /** The block, behind a header of this many bytes that the caller fills in. */
    Bytes compress(Bytes plain, int level, int header) {
        int bound = bound(plain.length());
        Bytes packed = Bytes.allocate(header + bound);
        return packed.narrow(0, header + compressInto(plain, level, packed.borrow(header, bound)));
    }
}
