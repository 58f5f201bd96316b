"""Records what zarr-python reads, as a digest of each array's little-endian cells in C order."""
import hashlib
import json


def write_digests(store, root):
    digests = {}
    for name, array in sorted(root.arrays()):
        cells = array[...]
        digests[name] = hashlib.sha256(cells.astype(cells.dtype.newbyteorder("<")).tobytes("C")).hexdigest()
    with open(store + ".json", "w") as out:
        json.dump(digests, out, indent=0)
