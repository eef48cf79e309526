"""Counts what is in our AMDGCN and in Triton's for the same tile and threads. Needs no GPU."""

import re
import sys

import tile_mlir

from . import tuned
from .kernel import Kernel
from .results import Table
from .rows import TUNED
from .worker import Worker

CHIP = "gfx942"
PATTERNS = {"Instructions": r"\w+", "LDS operations": r"ds_\w+", "Barriers": r"s_barrier"}

# Triton's atomics check no bounds, assume ordinary device memory and merge nothing, so ours here do the same.
KERNELS = {
    "chain add f32": Kernel("chain", grid=1, threads=256, GROUPS=1, UNROLL=1),
    "chain max f32": Kernel("chain", grid=1, threads=256, GROUPS=1, UNROLL=1),
    "sum f32": Kernel("total", grid=1, threads=256, TILE=8192),
    "row max f16 x4096": Kernel("row_max", grid=1, threads=256, ROWS=2, HINT=""),
    "row max f16 x64": Kernel("row_max", grid=1, threads=256, ROWS=128, HINT=""),
    "row max f16 x1001": Kernel("row_max", grid=1, threads=256, ROWS=4, HINT=""),
    "softmax bf16": Kernel("softmax", grid=1, threads=256, ROWS=1, SHARE=16, LAST=32767),
    "rows add f32 uniform": Kernel("plain_rows", grid=1, threads=256, ROWS=16, COLUMNS=128, EVICT=""),
    "rows add bf16 uniform": Kernel("plain_rows", grid=1, threads=256, ROWS=16, COLUMNS=128, EVICT=""),
    "rows max f32 uniform ignore": Kernel("plain_rows", grid=1, threads=256, ROWS=16, COLUMNS=128, EVICT=""),
    "keys add f32 uniform": Kernel("plain_keys", grid=1, threads=256, TILE=1024, EVICT=""),
}


def counts(assembly: str) -> list[int]:
    mnemonics = re.findall(r"^\s+((?:s|v|ds|global|buffer|flat|scratch)_\w+)", assembly, re.MULTILINE)
    return [sum(bool(re.fullmatch(pattern, each)) for each in mnemonics) for pattern in PATTERNS.values()]


def our_assembly(name: str) -> str:
    return tile_mlir.compile(tuned.source(TUNED[name], KERNELS[name]), CHIP).asm


def count() -> Table:
    with Worker() as worker:
        caption = (
            f"Static counts in the {CHIP} assembly, not timings: tile / {worker.call('peers.triton_peer.version')}."
        )
        table = Table("AMD code", caption, ["Kernel", *PATTERNS, ""])
        for name, kernel in KERNELS.items():
            try:
                mine = counts(our_assembly(name))
                theirs = counts(worker.call("peers.triton_peer.amd_assembly", TUNED[name].problem, kernel, CHIP))
            except (RuntimeError, tile_mlir.Error) as error:
                print(f"{name} for {CHIP}: {error}", file=sys.stderr)
                table.rows.append([name, *[""] * len(PATTERNS), "fails"])
                continue
            pairs = list(zip(mine, theirs, strict=True))
            verdict = "no more" if all(a <= b for a, b in pairs) else "**more**"
            table.rows.append([name.replace(" uniform", ""), *(f"{a} / {b}" for a, b in pairs), verdict])
    return table
