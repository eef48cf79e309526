"""Compiles a peer's candidates into a folder of cubins. As a command it takes the tuned rows, for use elsewhere."""

import argparse
import hashlib
import importlib
import json
import multiprocessing
import os
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from ..kernel import Binary, Failure, Kernel
from ..problems import Problem
from ..rows import TUNED


def key(problem: Problem) -> str:
    """Problems that differ only in their data share their kernels."""
    return repr(replace(problem, keys="", half_zeros=False))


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


def version(peer: str) -> str:
    return str(peer_module(peer).version())


def candidates(peer: str, problem: Problem) -> list[Kernel]:
    return list({str(kernel): kernel for kernel in peer_module(peer).candidates(problem)}.values())


def compile_all(peer: str, problems: Iterable[Problem], folder: Path, chip: str, jobs: int | None = None) -> Manifest:
    """Only the pool's processes import the peer."""
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        distinct = {key(problem): problem for problem in problems}.values()
        listings = {problem: pool.submit(candidates, peer, problem) for problem in distinct}
        builds = [
            (problem, pool.submit(compile_one, peer, problem, kernel, chip))
            for problem, listing in listings.items()
            for kernel in listing.result()
        ]
        manifest = Manifest(folder, pool.submit(version, peer).result(), {})
    for problem, build in builds:
        manifest.add(problem, build.result())
    return manifest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["triton", "tilelang"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--chip", default="sm_90")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    problems = [row.problem for row in TUNED.values()]
    manifest = compile_all(arguments.peer, problems, arguments.folder, arguments.chip, arguments.jobs)
    manifest.save()
    compiled = ["cubin" in entry for entries in manifest.entries.values() for entry in entries]
    print(f"{manifest.compiler}: {sum(compiled)} of {len(compiled)} candidates compiled")


if __name__ == "__main__":
    main()
