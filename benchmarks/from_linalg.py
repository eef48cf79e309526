"""Our contender from linalg: the programs of examples/linalg, tiled by their transform scripts."""

import re
import subprocess
from collections.abc import Callable
from functools import partial
from typing import Any

import tile_mlir as T

from . import ROOT

PASSES = [
    "--transform-interpreter",
    "--tile-bufferize",
    "--tile-forall-to-launch",
    "--convert-tensor-to-tile",
    "--gpu-launch-sink-index-computations",
    "--gpu-kernel-outlining",
]


def prepare(name: str, chip: str, x: Any, out: Any, allocate: Callable[[int, int], Any]) -> Callable[[], None]:
    """Compiles a program, and gives the launches that its host code makes. `allocate` makes a matrix of f32."""
    program, script = (ROOT / "examples/linalg" / f"{name}{suffix}.mlir" for suffix in ("", ".transform"))
    command = ["tile-opt", str(program), f"--transform-preload-library=transform-library-paths={script}", *PASSES]
    module = T.compile(subprocess.check_output(command, text=True), chip)
    if name == "softmax":
        return partial(module.launch, "softmax_kernel", x, out, grid=len(x))

    width, text = x.shape[1], script.read_text()
    (spans,) = map(int, re.findall(r"num_threads = \[(\d+)", text))
    strip, last_strip = (max(map(int, sizes)) for sizes in re.findall(r"forall \S+ tile_sizes \[(\d+), (\d+)", text))
    partial_sums = allocate(width, spans)

    def launch() -> None:
        module.launch("column_sum_kernel", x, partial_sums, grid=(T.ceildiv(width, strip), spans))
        module.launch("column_sum_kernel_0", width, partial_sums, out, grid=T.ceildiv(width, last_strip))

    return launch
