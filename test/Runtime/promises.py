# RUN: %python %s
"""The CPU device checks what a kernel promises about its arrays: that they lie apart, and that each index fits."""

import tempfile
from pathlib import Path

import numpy as np
from checks import require

import tools

WHOLE = "memref<8x8xi32>"
VIEW = "memref<?x?xi32, strided<[?, ?], offset: ?>>"


def run(body, chip):
    """Runs `body` on two arrays, and returns what the tool reported."""
    source = f"""gpu.module @m {{
      gpu.func @k(%m: {WHOLE}, %other: {WHOLE}) kernel attributes {{known_block_size = array<i32: 4, 1, 1>}} {{
        {"".join(f"%c{n} = arith.constant {n} : index " for n in range(9))}
        %one = arith.constant 1 : i32
        %thread = gpu.thread_id x
        {body}
        gpu.return
      }}
    }}"""
    with tempfile.TemporaryDirectory() as folder:
        np.save(array := Path(folder, "zeros.npy"), np.zeros((8, 8), np.int32))
        done = tools.call("tile-run", "-", "--device=cpu", f"--target={chip}", *[f"--arg={array}"] * 2, source=source)
    require(done.returncode == bool(done.stderr), f"exit status {done.returncode}: {done.stderr}")
    return done.stderr


def view(name, rows, columns):
    """Defines %name as `m[rows, columns]`."""
    axes = [range(8)[each] for each in (rows, columns)]
    starts, lengths, steps = ([f"%c{field(axis)}" for axis in axes] for field in (min, len, lambda axis: axis.step))
    lists = " ".join(f"[{', '.join(each)}]" for each in (starts, lengths, steps))
    return f"%{name} = memref.subview %m{lists} : {WHOLE} to {VIEW}\n"


def expect(body, chip, message):
    said = run(body, chip)
    require(message in said if message else not said, f"expected {message!r}, but got {said!r} for\n{body}")


s = np.s_
PAIRS = [
    (s[:4, :], s[4:, :]),
    (s[:5, :], s[4:, :]),
    (s[:, :4], s[:, 4:]),
    (s[:, ::2], s[:, 1::2]),
    (s[:, ::2], s[:, 1::3]),
    (s[3:4, :], s[:, 3:4]),
    (s[::2, ::3], s[1::3, 1::3]),
]
for number, (first, second) in enumerate(PAIRS):
    array = np.zeros((8, 8))
    promise = f"{view('a', *first)}{view('b', *second)}%x, %y = memref.distinct_objects %a, %b : {VIEW}, {VIEW}"
    overlap = np.shares_memory(array[first], array[second])
    expect(promise, ("sm_90", "gfx942")[number % 2], "promised to be distinct, but they overlap" * overlap)

# Only thread 2's row is the one that it is compared with.
ROW = "memref<1x8xi32, strided<[8, 1], offset: ?>>"
expect(
    f"""%own = memref.subview %m[%thread, 0] [1, 8] [1, 1] : {WHOLE} to {ROW}
    {view("third", *s[2:3, :])}%x, %y = memref.distinct_objects %own, %third : {ROW}, {VIEW}""",
    "sm_90",
    "they overlap, in thread (2, 0, 0)",
)

# A descriptor that passes through memory hides where it came from, as a second argument would.
for chip, (source, message) in zip(
    ("sm_90", "gfx942"), (("m", "overlaps a privatized one"), ("other", "")), strict=True
):
    body = f"""
        %slot = memref.alloca() : memref<{WHOLE}>
        memref.store %{source}, %slot[] : memref<{WHOLE}>
        %hidden = memref.load %slot[] : memref<{WHOLE}>
        tile.privatize %m : {WHOLE} {{
          %key = memref.load %hidden[%c1, %thread] : {WHOLE}
          tile.atomic_rmw add %key, %m[%c0, %thread] order(relaxed) : i32, {WHOLE}
        }}"""
    expect(body, chip, message)

# Each of these addresses lies inside the array.
expect(f"memref.store %one, %m[%c0, %c8] : {WHOLE}", "sm_90", f"the index of axis 1 is outside {WHOLE}")
expect(f"vector.load %m[%c0, %c5] : {WHOLE}, vector<4xi32>", "gfx942", "the index of axis 1 is outside")
expect(f"vector.load %m[%c7, %c4] : {WHOLE}, vector<4xi32>", "gfx942", "")
expect(f"{view('top', *s[:4, :])}memref.load %top[%c4, %c0] : {VIEW}", "sm_90", "the index of axis 0 is outside")

# A slice of a tile whose offset is known only at run time.
SLICE = """%t = tile.iota axis(0) : tensor<8xi32>
    %block = gpu.block_id x
    %first = arith.addi %block, %c{} : index
    %part = tensor.extract_slice %t[%first] [3] [2] : tensor<8xi32> to tensor<3xi32>"""
expect(SLICE.format(3), "sm_90", "")
expect(SLICE.format(4), "gfx942", "the slice is outside its tile on axis 0")

# A constant index that lies outside is a fault only if it is reached.
GUARDED = """%t = tile.iota axis(0) : tensor<8xi32>
    %block = gpu.block_id x
    %reached = arith.cmpi {}, %block, %c0 : index
    scf.if %reached {{
      %element = tensor.extract %t[%c8] : tensor<8xi32>
    }}"""
expect(GUARDED.format("ne"), "sm_90", "")
expect(GUARDED.format("eq"), "gfx942", "the slice is outside its tile on axis 0")
