"""Times kernels written in `tile` beside PyTorch, Triton and CUB, and writes results.md, results.json and charts."""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from . import amd_counts, compile_time, contest, launch_overhead, report
from .results import SuiteResults, Table
from .suites import suites
from .worker import Worker


def attention() -> Table:
    with Worker() as worker:
        table: Table = worker.call("attention.beside_triton")
    return table


STUDIES = {
    "attention": attention,
    "launch": launch_overhead.beside_triton,
    "compile-time": compile_time.beside_triton,
    "scaling": compile_time.scaling,
    "amd": amd_counts.count,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks", description=__doc__)
    parser.add_argument("--rows", default="", metavar="REGEX", help="time only the rows whose names match")
    parser.add_argument("--seed", type=int, default=0, help="draws other shapes, types and offsets")
    parser.add_argument("--ours-only", action="store_true", help="leave out the peers, and show each candidate's time")
    parser.add_argument("--extra-peers", type=Path, metavar="FOLDER", help="what scripts/compile-peers wrote")
    parser.add_argument("--out", type=Path, default=Path("build/benchmark"), metavar="FOLDER")
    parser.add_argument(
        "--parts",
        nargs="+",
        choices=[*suites(0), *STUDIES],
        help="scaling, compile-time and amd need no GPU (default: all, or only the kernels with --rows or --ours-only)",
    )
    arguments = parser.parse_args()

    every = suites(arguments.seed)
    parts = arguments.parts or [*every, *([] if arguments.rows or arguments.ours_only else STUDIES)]
    arguments.suites = [suite for name, suite in every.items() if name in parts]
    arguments.studies = [name for name in STUDIES if name in parts]
    names = [row.name for suite in arguments.suites for row in suite.rows]
    try:
        if arguments.rows and not any(map(re.compile(arguments.rows).search, names)):
            parser.error(f"--rows matches none of: {', '.join(names)}")
    except re.error as error:
        parser.error(f"--rows is not a regular expression: {error}")
    if arguments.extra_peers and not any(arguments.extra_peers.glob("*/manifest.json")):
        parser.error(f"{arguments.extra_peers} holds no compiled peers")
    return arguments


def main() -> int:
    """Returns 1 if a part could not run or one of our candidates failed. A missed target is only reported."""
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    sections: list[str] = []
    data, failed = {}, False

    def record(title: str, measured: SuiteResults | Table | None, *texts: str) -> None:
        """Writes all that is known so far, so that a run that is cut short still leaves it."""
        sections.extend(filter(None, texts))
        data[title] = measured and asdict(measured)
        (arguments.out / "results.md").write_text("\n".join(sections))
        (arguments.out / "results.json").write_text(json.dumps(data, indent=1))

    @contextmanager
    def part(name: str) -> Iterator[None]:
        nonlocal failed
        try:
            yield
        except Exception as error:
            record(name, None, f"The part `{name}` failed: {error}\n")
            failed = True

    with part("kernels"):
        for results in contest.run(arguments.suites, arguments.rows, arguments.ours_only, arguments.extra_peers):
            record(results.title, results, str(report.table(results)), report.failures(results))
            failed |= any(row.contenders[ours].failures for row in results.rows for ours in results.ours)
            report.plot(results, arguments.out / (re.sub(r"\W+", "-", results.title).lower() + ".png"))
    for name in arguments.studies:
        with part(name):
            table = STUDIES[name]()
            record(table.title, table, str(table))
    print("\n".join(sections), end="")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
