# REQUIRES: python-package
# RUN: env PYTHONPATH=%{root}:%{package} %python %s
"""The benchmark's kernels compile, so that it does not rot on machines with no GPU."""

import ml_dtypes
import numpy as np

import tile_mlir
from benchmarks import amd_counts, compile_time, from_linalg, plain, plain_kernels, tuned
from benchmarks.problems import LONG_TYPE_NAMES
from benchmarks.rows import TUNED
from benchmarks.suites import suites

first_candidates = [(row, tuned.candidates(row.problem, multiprocessors=132)[0]) for row in TUNED.values()]
for source, name in {tuned.source(row, kernel): kernel.name for row, kernel in first_candidates}.items():
    assert f".entry {name}(" in tile_mlir.compile(source, "sm_90").asm, name

for name, kernel in amd_counts.KERNELS.items():
    assert f".amdhsa_kernel {kernel.name}" in amd_counts.our_assembly(name), name

assert ".entry steps(" in tile_mlir.compile(compile_time.many_ops(3), "sm_90").asm

# The launches of the linalg programs follow their scripts.
x = np.ones((2, 1100), ml_dtypes.bfloat16)
for name, out, expected in (("softmax", np.zeros_like(x), 1 / 1100), ("column_sum", np.zeros(1100, np.float32), 2)):
    from_linalg.prepare(name, "sm_90", x, out, lambda *shape: np.empty(shape, np.float32))()
    np.testing.assert_allclose(out.astype(float), expected, rtol=0.01)

# Every plain kernel is some row's candidate.
rows = [row for name in ("tuned", "plain") for row in suites(seed=0)[name].rows]
users = {kernel.name: (row, kernel) for row in rows for kernel in plain.candidates(row.problem, multiprocessors=132)}
kernels = {each for each in vars(plain_kernels).values() if isinstance(each, tile_mlir.Kernel)}
for row, kernel in users.values():
    function, options = plain.bind(row, kernel)
    kernels.remove(function)
    types = [tile_mlir.ArrayType(LONG_TYPE_NAMES[each.type], len(each.shape)) for each in row.problem.buffers.values()]
    assert f".entry {function.name}(" in function.compile(*types, target="sm_90", **options).asm
assert not kernels, kernels

# A seed gives the same rows each time, another gives others, and no draw is left with nothing to launch.
assert suites(1)["plain"].rows == suites(1)["plain"].rows != suites(2)["plain"].rows
for seed in range(50):
    for row in suites(seed)["plain"].rows:
        assert plain.candidates(row.problem, multiprocessors=132), row.name
