"""Random kernels of shape ops against NumPy. TILE_TEST_SEED is the first seed, and TILE_TEST_ROUNDS how many to run."""

import os
import pickle
import runpy

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from shape_programs import Program, widened

FIRST_SEED, ROUNDS = int(os.environ.get("TILE_TEST_SEED", "0")), int(os.environ.get("TILE_TEST_ROUNDS", "1"))
KERNELS_PER_SEED, STEPS_PER_KERNEL = 80, 6
TARGETS = ("sm_90", "gfx942", "sm_75", "gfx1100")

SCRIPT = """import pathlib, pickle
import tile_mlir as T

{source}
if __name__ == "__main__":
    arguments, expected = pickle.loads(pathlib.Path(__file__).with_suffix(".pickle").read_bytes())
    kernel.launch(*arguments.values(), grid=1, target={target!r})
    for name, wanted in expected.items():
        print(name, "is", arguments[name], "and should be", wanted, sep="\\n")
"""


@pytest.mark.parametrize("number", range(KERNELS_PER_SEED))
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + ROUNDS))
def test_random_kernel(run, request, tmp_path, seed, number):
    with np.errstate(all="ignore"):
        program = Program((seed, number), STEPS_PER_KERNEL)
    target = None if request.config.getoption("--gpu") else TARGETS[number % len(TARGETS)]
    script = tmp_path / "kernel.py"
    script.write_text(SCRIPT.format(source=program.source, target=target))
    script.with_suffix(".pickle").write_bytes(pickle.dumps((program.arguments, program.expected)))
    print(f"{program.source}\nTo run it on the CPU device: python {script}")  # Shown only if the test fails.

    run(runpy.run_path(str(script))["kernel"], *program.arguments.values(), target=target)
    for name, expected in program.expected.items():
        assert_array_equal(widened(program.arguments[name]), widened(expected), name, strict=True)
