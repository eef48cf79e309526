"""Writes small arrays, whole and damaged, to the folder given."""

import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
folder.mkdir(parents=True)
arrays = {
    "i32": np.arange(64, dtype=np.int32),
    "f32": np.zeros(64, np.float32),
    "f16": np.zeros(64, np.float16),
    "2x3": np.arange(6, dtype=np.int32).reshape(2, 3),
    "complex": np.zeros(4, np.complex64),
    "record": np.zeros(4, [("x", np.int32)]),
}
for name, array in arrays.items():
    np.save(folder / f"{name}.npy", array)
whole = (folder / "i32.npy").read_bytes()
(folder / "cut-data.npy").write_bytes(whole[:-1])
(folder / "cut-header.npy").write_bytes(whole[:40])
(folder / "huge.npy").write_bytes(whole.replace(b"(64,), }" + b" " * 20, b"(4294967296, 4294967296,), }"))
(folder / "empty.npy").write_bytes(b"")
