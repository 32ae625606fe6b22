"""Writing IDX files."""

import gzip
import struct

import numpy as np


def idx_bytes(values):
    values = np.asarray(values, np.uint8)
    return struct.pack(f">2xBB{values.ndim}I", 8, values.ndim, *values.shape) + values.tobytes()


def write_idx(folder, name, images, labels, pattern="{}-{}-idx{}-ubyte.gz"):
    folder.mkdir(parents=True, exist_ok=True)
    for kind, rank, values in (("images", 3, images), ("labels", 1, labels)):
        path = folder / pattern.format(name, kind, rank)
        content = idx_bytes(values)
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
