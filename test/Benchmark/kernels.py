# REQUIRES: python-package
# RUN: env PYTHONPATH=%{root}:%{package} %python %s
"""The benchmark's kernels compile, so that it does not rot on machines with no GPU."""

import tile_mlir
from benchmarks import amd_counts, compile_time, ours
from benchmarks.rows import ROWS

first_candidates = [(row, ours.candidates(row.problem, multiprocessors=132)[0]) for row in ROWS.values()]
for source, name in {ours.source(row, kernel): kernel.name for row, kernel in first_candidates}.items():
    assert f".entry {name}(" in tile_mlir.compile(source, "sm_90").asm, name

for name, kernel in amd_counts.KERNELS.items():
    assert f".amdhsa_kernel {kernel.name}" in amd_counts.our_assembly(name), name

assert ".entry steps(" in tile_mlir.compile(compile_time.many_ops(3), "sm_90").asm
