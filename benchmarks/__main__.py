"""Times kernels written in `tile` beside PyTorch, Triton and CUB, and writes results.md, .json and .png."""

import argparse
import json
import re
import sys
from dataclasses import asdict
from pathlib import Path

from . import amd_counts, compile_time, contest, launch_overhead, report
from .results import OURS
from .rows import ROWS

STUDIES = {
    "launch": launch_overhead.beside_triton,
    "compile-time": compile_time.beside_triton,
    "scaling": compile_time.scaling,
    "amd": amd_counts.count,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks", description=__doc__)
    parser.add_argument("--rows", type=re.compile, metavar="REGEX", help="time only the rows whose names match")
    parser.add_argument("--ours-only", action="store_true", help="leave out the peers, and show each candidate's time")
    parser.add_argument("--extra-peers", type=Path, metavar="FOLDER", help="what scripts/compile-peers wrote")
    parser.add_argument("--out", type=Path, default=Path("build/benchmark"), metavar="FOLDER")
    parser.add_argument(
        "--parts",
        nargs="+",
        choices=["kernels", *STUDIES],
        help="kernels and launch need a GPU (default: all, or kernels with --rows or --ours-only)",
    )
    arguments = parser.parse_args()

    arguments.parts = arguments.parts or ["kernels", *([] if arguments.rows or arguments.ours_only else STUDIES)]
    arguments.rows = [row for name, row in ROWS.items() if not arguments.rows or arguments.rows.search(name)]
    if not arguments.rows:
        parser.error(f"--rows matches none of: {', '.join(ROWS)}")
    if arguments.extra_peers and not any(arguments.extra_peers.glob("*/manifest.json")):
        parser.error(f"{arguments.extra_peers} holds no compiled peers")
    return arguments


def main() -> int:
    """Returns 1 if a part could not run or one of our candidates failed. A missed target is only reported."""
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)

    sections, data, failed = [], {}, False
    for part in arguments.parts:
        try:
            if part == "kernels":
                results = contest.run(arguments.rows, arguments.ours_only, arguments.extra_peers)
                data[part] = asdict(results)
                sections += [str(report.table(results)), report.failures(results)]
                failed |= any(row.contenders[OURS].failures for row in results.rows)
                report.plot(results, arguments.out / "results.png")
            else:
                table = STUDIES[part]()
                data[part] = asdict(table)
                sections.append(str(table))
        except Exception as error:
            sections.append(f"The part `{part}` failed: {error}\n")
            failed = True

    text = "\n".join(filter(None, sections))
    (arguments.out / "results.md").write_text(text)
    (arguments.out / "results.json").write_text(json.dumps(data, indent=1))
    print(text, end="")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
