# REQUIRES: lld
# RUN: %python %s gfx90a gfx950 gfx1100 gfx1201 gfx942
"""The kernels of the tests of ordinary code and of math become binaries for the chips named."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import suite
from checks import require
from kernel import module

import tools

sys.path.append(str(Path(__file__).parent.parent / "Math"))
import accuracy
import ordinary
import small_floats

np.seterr(all="ignore")
chips = sys.argv[1:]
for turn, chip in enumerate(chips):
    draw = suite.Context(tools.Target("cpu", chip, tools.warp_size(chip), False), False, 0, "assemble")
    # The chips share out the math, and each takes all the rest.
    draw.share = lambda rows, parts, turn=turn: list(rows)[turn :: len(chips)]
    generators = (*accuracy.GENERATORS, *small_floats.GENERATORS, *ordinary.GENERATORS)
    for batch in suite.batches(case for generator in generators for case in generator(draw)):
        with tempfile.NamedTemporaryFile() as binary:
            tools.compile_source(module(batch), chip, "--emit=bin", "-o", binary.name)
            require(Path(binary.name).read_bytes().startswith(b"\x7fELF"), f"no binary for {chip}")
