"""Runs every contender on the chosen rows."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from .kernel import Failure
from .peers import precompile
from .results import OURS, PYTORCH, Device, KernelResults, RowResult, Trials
from .rows import Problem, Row
from .worker import Worker

Peer = Callable[[Problem], Trials]


def attempt(worker: Worker, function: str, *arguments: object) -> Trials:
    try:
        trials: Trials = worker.call(f"timing.{function}", *arguments)
    except RuntimeError as error:
        return Trials(failures=[Failure.of("all candidates", error)])
    return trials


def precompiled_peers(worker: Worker, folder: Path) -> dict[str, Peer]:
    def peer(manifest: precompile.Manifest) -> Peer:
        return lambda problem: attempt(worker, "time_binaries", problem, manifest.binaries(problem))

    manifests = [precompile.Manifest.load(path.parent) for path in sorted(folder.glob("*/manifest.json"))]
    return {manifest.compiler: peer(manifest) for manifest in manifests}


def installed_peers(worker: Worker, rows: list[Row], device: Device, folder: Path) -> dict[str, Peer]:
    library, source = folder / "cub.so", Path(__file__).with_name("peers") / "cub.cu"
    nvcc = ["nvcc", "-O3", f"-arch={device.chip}", "-shared", "-Xcompiler=-fPIC", str(source), "-o", str(library)]
    triton = [sys.executable, "-m", precompile.__name__, "triton", str(folder / "triton"), f"--chip={device.chip}"]
    with ThreadPoolExecutor() as pool:
        commands = {"CUB": nvcc, "Triton": [*triton, "--rows", *(row.name for row in rows)]}
        builds = {name: pool.submit(subprocess.check_call, command) for name, command in commands.items()}

    def failed(error: BaseException) -> Peer:
        return lambda problem: Trials(failures=[Failure("all candidates", str(error))])

    return {
        PYTORCH: lambda problem: attempt(worker, "time_pytorch", problem),
        **precompiled_peers(worker, folder),
        "CUB": lambda problem: attempt(worker, "time_cub", problem, library),
        **{name: failed(error) for name, build in builds.items() if (error := build.exception())},
    }


def log(row: Row, trials: Trials, every_candidate: bool) -> None:
    shown = trials.times if every_candidate else {trials.best: trials.microseconds} if trials.best else {}
    for label, time in shown.items():
        print(f"{row.name:32} {time:9.1f} us  {label}", file=sys.stderr)
    for failure in trials.failures[:1]:
        print(f"{row.name:32} {len(trials.failures)} failed: {failure.reason[:400]}", file=sys.stderr)


def run(rows: list[Row], ours_only: bool, extra_folder: Path | None) -> KernelResults:
    with Worker() as worker, tempfile.TemporaryDirectory() as folder:
        device: Device = worker.call("timing.describe_device")
        peers = {} if ours_only else installed_peers(worker, rows, device, Path(folder))
        extras = precompiled_peers(worker, extra_folder) if extra_folder else {}
        extras = {name: peer for name, peer in extras.items() if name not in peers}
        results = KernelResults(device, list(peers), list(extras))

        # Rows that differ only in our clauses share the peers' times.
        timers = {name: cache(peer) for name, peer in (peers | extras).items()}
        for row in rows:
            traffic = row.problem.least_bytes
            floor = traffic / device.read_bytes_per_microsecond if traffic else None
            contenders = {name: timer(row.problem) for name, timer in timers.items()}
            contenders[OURS] = attempt(worker, "time_ours", row, device)
            results.rows.append(RowResult(row.name, row.target, row.headline, floor, contenders, row.pytorch_target))
            log(row, contenders[OURS], every_candidate=ours_only)
        return results
