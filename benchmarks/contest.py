"""Runs every contender on the chosen rows."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from .kernel import Failure
from .peers import precompile
from .problems import Problem
from .results import PYTORCH, Device, RowResult, SuiteResults, Trials
from .rows import Row
from .suites import MLIR, Suite
from .worker import Worker

Peer = Callable[[Problem], Trials]


def attempt(worker: Worker, function: str, *arguments: object) -> Trials:
    try:
        trials: Trials = worker.call(f"timing.{function}", *arguments)
    except RuntimeError as error:
        return Trials(failures=[Failure.of("all candidates", error)])
    return trials


def precompiled(worker: Worker, manifest: precompile.Manifest) -> dict[str, Peer]:
    return {manifest.compiler: lambda problem: attempt(worker, "time_binaries", problem, manifest.binaries(problem))}


def failed(error: BaseException) -> Peer:
    return lambda problem: Trials(failures=[Failure.of("all candidates", error)])


def installed_peers(worker: Worker, problems: list[Problem], device: Device, folder: Path) -> dict[str, Peer]:
    pytorch: dict[str, Peer] = {PYTORCH: lambda problem: attempt(worker, "time_pytorch", problem)}
    if not problems:
        return pytorch
    library, source = folder / "cub.so", Path(__file__).with_name("peers") / "cub.cu"
    nvcc = ["nvcc", "-O3", f"-arch={device.chip}", "-shared", "-Xcompiler=-fPIC", str(source), "-o", str(library)]
    with ThreadPoolExecutor() as pool:
        cub = pool.submit(subprocess.check_call, nvcc)
        triton = pool.submit(precompile.compile_all, "triton", problems, folder, device.chip)
    return {
        **pytorch,
        **({"Triton": failed(error)} if (error := triton.exception()) else precompiled(worker, triton.result())),
        "CUB": failed(error) if (error := cub.exception()) else lambda each: attempt(worker, "time_cub", each, library),
    }


def log(row: Row, ours: str, trials: Trials, every_candidate: bool) -> None:
    shown = trials.times if every_candidate else {trials.best: trials.microseconds} if trials.best else {}
    for label, time in shown.items():
        print(f"{row.name:48} {ours:6} {time:9.1f} us  {label}", file=sys.stderr)
    for failure in trials.failures[:1]:
        print(f"{row.name:48} {ours:6} {len(trials.failures)} failed: {failure.reason[:400]}", file=sys.stderr)


def run(suites: list[Suite], names: str, ours_only: bool, extras: Path | None) -> Iterator[SuiteResults]:
    """Gives the results of each suite that has rows whose names match `names`."""
    chosen = [(suite, rows) for suite in suites if (rows := [row for row in suite.rows if re.search(names, row.name)])]
    if not chosen:
        return
    with Worker() as worker, tempfile.TemporaryDirectory() as folder:
        device: Device = worker.call("timing.describe_device")
        problems = [row.problem for suite, rows in chosen if not suite.only_peer for row in rows]
        installed = {} if ours_only else installed_peers(worker, problems, device, Path(folder))
        everyone = dict(installed)
        for path in sorted(extras.glob("*/manifest.json")) if extras else []:
            everyone = everyone | precompiled(worker, precompile.Manifest.load(path.parent)) | installed
        # Rows that differ only in our part share the peers' times.
        timers = {name: cache(peer) for name, peer in everyone.items()}

        for suite, rows in chosen:
            peers = [suite.only_peer] if suite.only_peer and installed else list(installed)
            has_extras = not suite.only_peer and all(row.problem.tuned for row in suite.rows)
            extra_peers = [name for name in everyone if has_extras and name not in installed]
            mean_size = sum(row.in_mean for row in suite.rows)
            results = SuiteResults(suite.title, device, suite.ours, peers, extra_peers, mean_size, suite.mean_target)
            for row in rows:
                problem = row.problem
                floor = None if problem.is_small else problem.least_bytes / device.read_bytes_per_microsecond or None
                contenders = {
                    name: attempt(worker, "time_ours", MLIR, row, device) if name == MLIR else timers[name](problem)
                    for name in peers + extra_peers
                }
                for ours in suite.ours:
                    contenders[ours] = attempt(worker, "time_ours", ours, row, device)
                    log(row, ours, contenders[ours], every_candidate=ours_only)
                results.rows.append(RowResult(row.name, row.target, row.in_mean, floor, contenders, row.pytorch_target))
            yield results
