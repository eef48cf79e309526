"""Running the built tools, which are found on PATH, and the chips that they target."""

import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from checks import Mismatch, require
from elements import BF16, FLOAT8S, bits
from kernel import module

NVIDIA_CHIPS = (
    *("sm_75", "sm_80", "sm_86", "sm_87", "sm_89"),
    *(f"sm_{number}{form}" for number in (90, 100, 103, 110, 120, 121) for form in ("", "a")),
)
AMD_CHIPS = tuple(f"gfx{number}" for number in ("90a", 942, 950, 1030, 1100, 1101, 1102, 1150, 1151, 1200, 1201))
CHIPS = NVIDIA_CHIPS + AMD_CHIPS
# These get the same IR as the chip beside them, so only LLVM's back end can tell the two apart. The exception is
# `wgmma`, whose tests name sm_90a.
TWINS = {
    **dict.fromkeys(("sm_86", "sm_87", "sm_89"), "sm_80"),
    **dict.fromkeys(("sm_90a", "sm_100", "sm_103", "sm_110", "sm_110a"), "sm_90"),
    "sm_103a": "sm_100a",
    **dict.fromkeys(("sm_120a", "sm_121", "sm_121a"), "sm_120"),
    **dict.fromkeys(("gfx1101", "gfx1102", "gfx1150", "gfx1151"), "gfx1100"),
    "gfx1200": "gfx1201",
}
DISTINCT_CHIPS = tuple(chip for chip in CHIPS if chip not in TWINS)

WAYS = ("sample", "lowered", "optimized", "both")

# Only ends a hung tool: no test measures speed.
TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Target:
    """Where kernels run. A GPU with no `chip` is compiled for as whatever it is."""

    device: str
    chip: str | None
    lanes: int
    has_clusters: bool
    # Whether the CPU device runs the code that LLVM's optimiser leaves.
    optimized: bool = False

    def __str__(self):
        return f"{self.chip or 'the chip'} on the {self.device.upper()}{', optimised' * self.optimized}"


def has_clusters(chip):
    return chip in NVIDIA_CHIPS[NVIDIA_CHIPS.index("sm_90") :]


def warp_size(chip):
    return 64 if chip.startswith("gfx9") else 32


def call(*command, source=None):
    try:
        return subprocess.run(command, input=source, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise Mismatch(f"{command[0]} did not finish") from None


def output(*command, source=None):
    done = call(*command, source=source)
    require(done.returncode == 0, f"{command[0]} exited with {done.returncode}: {done.stderr[:2000]}")
    return done.stdout


def compile_source(source, chip, *flags):
    return output("tile-compile", "-", f"--target={chip}", *flags, source=source)


def refusal(source, chip):
    """The line and the message of the error with which `source` must be refused."""
    done = call("tile-compile", "-", f"--target={chip}", source=source)
    error = re.search(r":(\d+):\d+: error: (.*)", done.stderr)
    require(done.returncode == 1 and error, f"exit status {done.returncode} and no located error: {done.stderr[:500]}")
    require(not done.stdout, "output was written despite the error")
    return int(error[1]), error[2]


def add_way_option(parser, default):
    parser.add_argument(
        "--way",
        choices=WAYS,
        default=os.environ.get("TILE_TEST_WAY", default),
        help="whether the CPU device runs a kernel as lowered or after LLVM's optimiser; a sample optimises half too",
    )


def choose_ways(way, turn):
    """The values of `Target.optimized` with which to run the kernel whose turn it is."""
    if way == "both" or (way == "sample" and turn % 2):
        return (False, True)
    return (way == "optimized",)


def cpu_flags(optimized, is_racy=False):
    return ["--optimize"] if optimized else [] if is_racy else ["--check-races"]


def write_run(folder, cases, target, seed):
    """Writes the kernel and the arguments of `cases` to `folder`, and returns the command that runs them."""
    launch = cases[0].launch
    source = output("tile-opt", *launch.passes, source=module(cases)) if launch.passes else module(cases)
    (folder / "kernel.mlir").write_text(source)
    command = ["tile-run", str(folder / "kernel.mlir"), f"--device={target.device}", f"--grid={launch.grid}"]
    command += [f"--target={target.chip}"] if target.chip else []
    if target.device == "cpu":
        command += [f"--seed={seed}", *cpu_flags(target.optimized, any(case.is_racy for case in cases))]
    command += [] if launch.known else [f"--block={','.join(map(str, launch.block))}"]
    command += [] if launch.states_cluster else [f"--cluster={launch.cluster}"]
    for position, buffer in enumerate(buffer for case in cases for buffer in case.buffers):
        path = folder / f"in{position}.npy"
        contents = bits(buffer.contents) if buffer.element in (BF16, *FLOAT8S) else buffer.contents
        np.save(path, contents.copy(order="C"))
        command.append(f"--arg={path}")
    return command


def run(cases, target, seed=0):
    """Runs `cases` as one kernel, and returns the final contents of each one's buffers."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output(*write_run(folder, cases, target, seed), f"--save={folder}")
        saved = (np.load(folder / f"arg{position}.npy") for position in range(sum(len(c.buffers) for c in cases)))
        return [[next(saved).view(buffer.element.dtype) for buffer in case.buffers] for case in cases]


def reproducer(cases, target, seed):
    """Leaves the files of a run behind, and returns its command line."""
    return shlex.join(write_run(Path(tempfile.mkdtemp(prefix="tile-failure-")), cases, target, seed))
