"""Compiles a peer's candidates into a folder of cubins, for a run of the benchmark here or on another machine."""

import argparse
import hashlib
import importlib
import json
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from ..kernel import Binary, Failure, Kernel
from ..rows import ROWS, Problem


def key(problem: Problem) -> str:
    """Problems that differ only in their data share their kernels."""
    return " ".join(map(str, [problem.family, *problem.constants.values()]))


@dataclass
class Manifest:
    folder: Path
    compiler: str
    entries: dict[str, list[dict[str, Any]]]

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(folder, **json.loads((folder / "manifest.json").read_text()))

    def save(self) -> None:
        text = json.dumps({"compiler": self.compiler, "entries": self.entries}, indent=1)
        (self.folder / "manifest.json").write_text(text)

    def add(self, problem: Problem, compiled: Binary | Failure) -> None:
        entry = asdict(compiled)
        if isinstance(compiled, Binary):
            entry["cubin"] = f"{problem.family}-{hashlib.sha256(compiled.cubin).hexdigest()[:12]}.cubin"
            (self.folder / entry["cubin"]).write_bytes(compiled.cubin)
        self.entries.setdefault(key(problem), []).append(entry)

    def binaries(self, problem: Problem) -> list[Binary | Failure]:
        def read(entry: dict[str, Any]) -> Binary:
            return Binary(**entry | {"cubin": (self.folder / entry["cubin"]).read_bytes()})

        return [read(entry) if "cubin" in entry else Failure(**entry) for entry in self.entries.get(key(problem), [])]


def peer_module(peer: str) -> Any:
    return importlib.import_module(f"benchmarks.peers.{peer}_peer")


def compile_one(peer: str, problem: Problem, kernel: Kernel, chip: str) -> Binary | Failure:
    try:
        binary: Binary = peer_module(peer).compile_kernel(problem, kernel, chip)
    except Exception as error:
        return Failure.of(str(kernel), error)
    return binary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["triton", "tilelang"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--chip", default="sm_90")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, metavar="NAME")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    peer = peer_module(arguments.peer)
    problems = {key(problem): problem for problem in (ROWS[name].problem for name in arguments.rows)}
    manifest = Manifest(arguments.folder, peer.version(), {})
    manifest.folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(arguments.jobs) as pool:
        jobs = [
            (problem, pool.submit(compile_one, arguments.peer, problem, kernel, arguments.chip))
            for problem in problems.values()
            for kernel in peer.candidates(problem)
        ]
    for problem, job in jobs:
        manifest.add(problem, job.result())
    manifest.save()
    compiled = sum(isinstance(job.result(), Binary) for _, job in jobs)
    print(f"{manifest.compiler}: {compiled} of {len(jobs)} candidates compiled")


if __name__ == "__main__":
    main()
