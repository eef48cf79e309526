# RUN: %python %s
"""Deletes each barrier of each example, weakens each order and narrows each scope, one at a time.

The race checker must report every such change to the source. The same is done to the legalised code, which has the
compiler's own barriers and fences. One of those may be needless for this input, so a mutant that is not reported must
give the right results, and is listed as a candidate for removal.
"""

import argparse
import itertools
import re
import sys

import example_runs
import numpy as np
from checks import Mismatch, require
from results import CHECKS

import tools

WEAKER = {"acq_rel": ("acquire", "release"), "acquire": ("relaxed",), "release": ("relaxed",)}
SYNCHRONISES = re.compile(r"\s*(gpu\.barrier|tile\.hw\.barrier|tile\.sync_warp|tile\.fence)\b")
# Changes to the source that leave no race in the launch that `results.py` makes.
HARMLESS = {
    ("block_sum", "block scope"): "it launches one block",
}


def changes(line, is_source):
    if op := SYNCHRONISES.match(line):
        yield f"no {op[1]}", ""
    if (order := re.search(r"order\((\w+)\)", line)) and (is_source or op):
        for weaker in WEAKER.get(order[1], ()) if is_source else ():
            yield f"{weaker} for {order[1]}", line.replace(order[0], f"order({weaker})")
        if "scope(" not in line:
            yield "block scope", line.replace(order[0], f"{order[0]} scope(block)")


def mutants(source, is_source):
    """Yields what was changed, the example's line that it comes from, and the new code."""
    lines = source.splitlines()
    for number, line in enumerate(lines):
        for change, text in changes(line, is_source):
            place = number + 1 if is_source else int(re.search(r'":(\d+):\d+', line)[1])
            yield change, place, "\n".join([*lines[:number], text, *lines[number + 1 :]])


def legalised(path, chip):
    pipeline = f"--tile-to-{'nvvm' if chip in tools.NVIDIA_CHIPS else 'rocdl'}=chip={chip}"
    flags = "--mlir-print-ir-before=tile-expand-math", "--mlir-print-debuginfo", "--mlir-print-local-scope"
    done = tools.call("tile-opt", path, pipeline, *flags)
    require(done.returncode == 0, done.stderr[:2000])
    return re.search(r"^gpu.module.*^}", done.stderr, re.DOTALL | re.MULTILINE)[0]


def is_reported(check, chip, source, seed):
    """Fails if the mutant goes wrong in any other way."""
    command = ["tile-run", "--check-races", f"--target={chip}", f"--seed={seed}"]
    try:
        check(example_runs.Example(check.__name__, command, source), np.random.default_rng(seed))
    except Mismatch as error:
        if "error: data race" not in str(error):
            raise
        return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", help="only this chip; may be repeated")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    reported = missed = 0
    chips = options.target or ("sm_90", "gfx942")
    for (turn, check), (place, chip) in itertools.product(enumerate(CHECKS, options.seed), enumerate(chips)):
        name = check.__name__
        path = example_runs.FOLDER / f"{name}.mlir"
        if not example_runs.runs_on(name, chip):
            continue
        versions = [(True, path.read_text())]
        # To save time the chips take turns at the legalised code.
        if turn % len(chips) == place:
            versions.append((False, legalised(path, chip)))
            require(not is_reported(check, chip, versions[1][1], options.seed), f"{name} is reported as it is")
        for is_source, code in versions:
            for change, line, mutant in mutants(code, is_source):
                if is_reported(check, chip, mutant, options.seed):
                    reported += 1
                elif not is_source:
                    print(f"candidate: {name}:{line} with {change} for {chip}")
                elif (name, change) not in HARMLESS:
                    missed += 1
                    print(f"FAIL {name}:{line} with {change} is not reported for {chip}")
    print(f"{reported} mutants reported, {missed} missed")
    sys.exit(1 if missed or not reported else 0)


main()
