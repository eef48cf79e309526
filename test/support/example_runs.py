"""Running the kernels in examples/ as a user would, and the driver of the tests that check them."""

import argparse
import itertools
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from checks import Mismatch, require

import tools

FOLDER = Path(__file__).resolve().parents[2] / "examples"
# Both vendors, and both of AMD's warp sizes.
CHIPS = ("sm_90", "gfx942", "gfx1100")
CHIPS_THAT_RUN = {"mma_row_max": r"sm_(?!75)"}


def runs_on(name, chip):
    return re.match(CHIPS_THAT_RUN.get(name, ""), chip)


@dataclass(frozen=True)
class Example:
    name: str
    command: list
    # What to run in place of the file's text.
    source: str | None = None

    def __call__(self, *arguments, grid=1, block=None, passes=None):
        """Launches the kernel on arrays and numbers, and returns them all as it left them."""
        with tempfile.TemporaryDirectory() as folder:
            flags = [f"--save={folder}", f"--grid={grid}"] + ([f"--block={block}"] if block else [])
            paths = [Path(folder, f"arg{position}.npy") for position in range(len(arguments))]
            for path, argument in zip(paths, arguments, strict=True):
                if isinstance(argument, np.ndarray):
                    np.save(path, argument)
                flags.append(f"--arg={path if path.exists() else argument}")
            file = FOLDER / f"{self.name}.mlir"
            source = tools.output("tile-opt", passes, source=self.source or file.read_text()) if passes else self.source
            done = tools.call(*self.command, "-" if source else file, *flags, source=source)
            require(done.returncode == 0, f"exit status {done.returncode}: {done.stderr[:2000]}{done.stdout[:4000]}")
            return [np.load(path) if path.exists() else same for path, same in zip(paths, arguments, strict=True)]


def main(*checks):
    """Each check has the name of an example, and takes that `Example` and a random generator."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--target", action="append", help="only this chip; may be repeated")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the examples whose name matches")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--under", type=shlex.split, default=[], metavar="COMMAND", help="what starts tile-run")
    tools.add_way_option(parser, default="both")
    options = parser.parse_args()
    on_cpu = options.device == "cpu"
    ran = failed = 0
    ways = tools.choose_ways(options.way, options.seed) if on_cpu else [False]
    for chip, optimized in itertools.product(options.target or (CHIPS if on_cpu else [None]), ways):
        command = [*options.under, "tile-run", f"--device={options.device}", f"--seed={options.seed}"]
        command += [f"--target={chip}"] if chip else []
        command += tools.cpu_flags(optimized) if on_cpu else []
        for check in checks:
            name = check.__name__
            if not re.search(options.only, name) or (chip and not runs_on(name, chip)):
                continue
            ran += 1
            try:
                check(Example(name, command), np.random.default_rng(options.seed))
            except Mismatch as error:
                failed += 1
                print(f"FAIL {name} for {chip or 'the GPU'}{', optimised' * optimized}\n  {error}", flush=True)
    print(f"{ran} runs of examples, {failed} failures")
    sys.exit(1 if failed or not ran else 0)
