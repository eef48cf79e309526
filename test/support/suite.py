"""The driver of an execution test: draws its cases, runs them in batches on each target, and reports failures."""

import re
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from checks import Mismatch
from draws import Draw, argument_parser
from elements import I64
from kernel import Case, Launch, module

import tools
from tools import Target

MAIN_CHIPS = ("sm_75", "sm_90", "gfx942", "gfx1100")
# Each of these runs a share of its cases, which moves on with the seed.
OTHER_CHIPS = tuple(chip for chip in tools.DISTINCT_CHIPS if chip not in MAIN_CHIPS)

# Starting a tool costs more than most cases do, so a kernel holds as many as every chip has room for.
MAX_PARAMETER_BYTES = 4000
MAX_WORKGROUP_BYTES = 40 * 1024
MAX_FAILURES_IN_FULL = 3


class Context(Draw):
    """What a generator of cases is given: its choices, and the facts of the target that change a result."""

    def __init__(self, target, full, seed, generator):
        chip = target.chip or "sm_90"
        super().__init__(chip, seed, generator)
        self.seed, self.chip = seed, chip
        self.lanes, self.full, self.on_gpu = target.lanes, full, target.device == "gpu"
        self.turn = seed + (MAIN_CHIPS.index(chip) if chip in MAIN_CHIPS else 0)
        self.has_clusters = target.has_clusters
        self.scopes = ("block", "device", "system") + (("cluster",) if target.has_clusters else ())

    def share(self, rows, parts):
        """One of `parts` parts of `rows`. The main chips take the parts in turn, and a GPU has time for all."""
        if self.full or self.on_gpu:
            return list(rows)
        return Draw(len(rows)).shuffled(rows)[self.turn % parts :: parts]


def _probe_gpu(chip):
    unknown = Target("gpu", chip, lanes=0, has_clusters=False)
    case = Case("probe", Launch((64,)))
    case.emit("%lanes = tile.active_mask")
    case.output("lanes", I64)
    lanes = int(tools.run([case], unknown)[0][0].view(np.uint64)[0]).bit_count()
    case.emit("tile.fence order(acq_rel) scope(cluster)")
    try:
        tools.run([case], unknown)
    except Mismatch:
        return Target("gpu", chip, lanes, has_clusters=False)
    return Target("gpu", chip, lanes, has_clusters=True)


def targets(options):
    """Each target, and its place among those that share out their cases, or None if it runs all of them."""
    if options.device == "gpu":
        return [(_probe_gpu(chip), None) for chip in options.target or [None]]
    if options.target or options.full:
        chips = [(chip, None) for chip in options.target or tools.CHIPS]
    else:
        chips = [(chip, None) for chip in MAIN_CHIPS] + [(chip, place) for place, chip in enumerate(OTHER_CHIPS)]
    return [(Target("cpu", chip, tools.warp_size(chip), tools.has_clusters(chip)), place) for chip, place in chips]


def _fits(cases):
    parameter_bytes = sum(24 + 16 * buffer.contents.ndim for case in cases for buffer in case.buffers)
    workgroup_bytes = sum(case.workgroup_bytes for case in cases) + max(case.tile_scratch_bytes for case in cases)
    return parameter_bytes <= MAX_PARAMETER_BYTES and workgroup_bytes <= MAX_WORKGROUP_BYTES


def batches(cases):
    by_launch = defaultdict(list)
    for case in cases:
        started = by_launch[case.launch, case.is_racy]
        if started and not (case.expected_race or started[-1][0].expected_race) and _fits([*started[-1], case]):
            started[-1].append(case)
        else:
            started.append([case])
    return [batch for started in by_launch.values() for batch in started]


def _unreported_race(case, target, seed):
    try:
        tools.run([case], target, seed)
    except Mismatch as error:
        is_right = re.search(f"error: data race.*{case.expected_race}", str(error))
        return [] if is_right else [([case], f"the report does not match /{case.expected_race}/: {error}")]
    return [([case], "no race was reported")]


def failures(cases, target, seed):
    """Runs `cases` together. Each failure is the fewest cases that were seen to fail, and a message."""
    if cases[0].expected_race:
        return [] if target.optimized else _unreported_race(cases[0], target, seed)
    try:
        results = tools.run(cases, target, seed)
    except Mismatch as error:
        halves = [cases[: len(cases) // 2], cases[len(cases) // 2 :]] if len(cases) > 1 else []
        return [failure for half in halves for failure in failures(half, target, seed)] or [(cases, str(error))]
    found = []
    for case, arrays in zip(cases, results, strict=True):
        try:
            with np.errstate(all="ignore"):
                case.verify(arrays)
        except Mismatch as error:
            alone = failures([case], target, seed) if len(cases) > 1 else [(cases, str(error))]
            found += alone or [(cases, f"{case.name}, which passes alone: {error}")]
    return found


def split_first(cases, target, share):
    """Runs small tiles as loops over pieces, as the compiler does with large ones."""
    split = f"--tile-split-large-tiles=chip={target.chip or 'sm_90'} largest-share={share} piece-share={share}"
    passes = ("--convert-tensor-to-tile", "--tile-inline-functions", split)
    for case in cases:
        case.launch = replace(case.launch, passes=case.launch.passes + passes)


def main(*generators):
    """Runs the cases of each generator, a function of a `Context`, and exits."""
    parser = argument_parser(sys.modules["__main__"].__doc__)
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--jobs", type=int, help="how many kernels to run at once (default: 4 on a GPU, or else 1)")
    parser.add_argument(
        "--pieces", type=int, metavar="SHARE", help="split tiles until a thread holds this many elements"
    )
    tools.add_way_option(parser, default="sample")
    options = parser.parse_args()
    np.seterr(all="ignore")
    ran = failed = 0
    for number, (target, place) in enumerate(targets(options)):
        for seed in range(options.seed, options.seed + options.rounds):
            cases = [case for each in generators for case in each(Context(target, options.full, seed, each.__name__))]
            if options.pieces:
                split_first(cases, target, options.pieces)
            chosen = batches(case for case in cases if re.search(options.only, case.name))
            if place is not None:
                first = Draw(Path(sys.argv[0]).name).between(0, len(OTHER_CHIPS)) + place + seed
                chosen = chosen[first % len(OTHER_CHIPS) :: len(OTHER_CHIPS)]
            # A vendor's two main chips start on opposite turns, so even a file of one kernel is optimised for it.
            runs = [
                (batch, replace(target, optimized=optimized))
                for turn, batch in enumerate(chosen, start=number + seed)
                for optimized in (tools.choose_ways(options.way, turn) if target.device == "cpu" else [False])
            ]
            with ThreadPoolExecutor(options.jobs or (4 if options.device == "gpu" else 1)) as pool:
                results = [(where, pool.submit(failures, batch, where, seed)) for batch, where in runs]
                for where, (culprits, message) in ((where, each) for where, run in results for each in run.result()):
                    failed += 1
                    name = culprits[0].name if len(culprits) == 1 else f"a kernel of {len(culprits)} cases"
                    print(f"FAIL {name}, for {where} with seed {seed}\n  {message}")
                    print(f"  {tools.reproducer(culprits, where, seed)}", flush=True)
                    if failed <= MAX_FAILURES_IN_FULL and len(culprits) == 1:
                        print(module(culprits))
            ran += sum(map(len, chosen))
    print(f"{ran} cases, {failed} failures")
    sys.exit(1 if failed or not ran else 0)
