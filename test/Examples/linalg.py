# REQUIRES: runner
# RUN: %python %s %{root}/examples/linalg %{run_host}
"""The linalg examples, through their transform scripts and host code, against NumPy on sizes that fill no tile."""

import re
import sys
from pathlib import Path

import numpy as np
from checks import require, require_close
from elements import BF16, F32

import tools

FOLDER, RUNNER = Path(sys.argv[1]), sys.argv[2:]
rng = np.random.default_rng(0)


def main_function(name, x, out, element):
    """Calls the example on constants, which the CPU device can reach, and prints its result."""
    constants, body, types = "", "", []
    for symbol, array, kind in ("x", x, BF16), ("out", out, element):
        memref, dynamic = f"memref<{kind.shaped(array.shape)}>", kind.shaped("?" * array.ndim)
        constants += f'memref.global @{symbol} : {memref} = dense<"0x{array.tobytes().hex()}">\n'
        body += f"""%{symbol}.static = memref.get_global @{symbol} : {memref}
            %{symbol}.buffer = memref.cast %{symbol}.static : {memref} to memref<{dynamic}>
            %{symbol} = bufferization.to_tensor %{symbol}.buffer restrict writable
                : memref<{dynamic}> to tensor<{dynamic}>
            """
        types.append(f"tensor<{dynamic}>")
    return f"""{constants}func.func @check() {{
        {body}%result = call @{name}(%x, %out) : ({", ".join(types)}) -> {types[1]}
        %any = memref.cast %out.static : {memref} to memref<*x{element}>
        call @printMemref{str(element).upper()}(%any) : (memref<*x{element}>) -> ()
        return
    }}"""


def run(name, chip, extra="", entry="main"):
    script = f"--transform-preload-library=transform-library-paths={FOLDER / name}.transform.mlir"
    passes = script, "--transform-interpreter", f"--tile-program-to-llvm=chip={chip} format=source"
    lowered = tools.output("tile-opt", *passes, source=(FOLDER / f"{name}.mlir").read_text() + extra)
    return tools.call(*RUNNER, "-e", entry, source=lowered)


def numbers(done):
    require(done.returncode == 0, done.stderr)
    return np.array(re.findall(r"[-+.\w]+", done.stdout.partition("data =")[2]), float)


def check(name, chip, x, out, element, wanted, tolerance):
    got = numbers(run(name, chip, main_function(name, x, out, element), "check"))
    require_close(f"{name} for {chip}", got.reshape(wanted.shape), wanted, tolerance)


def softmax(x):
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


for chip, shape in ("sm_90", (3, 4096)), ("sm_90", (5, 1001)), ("gfx942", (2, 777)):
    x = BF16.array(rng.standard_normal(shape) - 100)
    wanted = softmax(x.astype(float))
    check("softmax", chip, x, np.zeros_like(x), BF16, wanted, wanted / 200)

for chip, shape in ("sm_90", (1100, 264)), ("gfx942", (50, 33)):
    x, start = BF16.array(rng.integers(-9, 10, shape)), F32.array(rng.integers(-9, 10, shape[1]))
    check("column_sum", chip, x, start, F32, start + x.astype(float).sum(axis=0), 0)

wanted = softmax(np.outer(range(3), range(5))).ravel()
require_close("main", numbers(run("softmax", "sm_80")), wanted, wanted / 200)

wide = BF16.array(np.zeros((1, 4097)))
done = run("softmax", "sm_90", main_function("softmax", wide, wide, BF16), "check")
require(done.returncode == 1 and "exceeds the max-extent of 4096" in done.stderr, done.stderr)
