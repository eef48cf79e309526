"""Runs lit on a configured suite, and ends with one line of totals.

Usage: run_lit.py SUITE [LIT-OPTION...] [test/PATH...]
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

PASSED = ("PASS", "FLAKYPASS", "XFAIL")
SKIPPED = ("UNSUPPORTED", "SKIPPED")


def main(suite: str, *arguments: str) -> int:
    paths = [argument for argument in arguments if Path(argument).parts[:1] == ("test",)]
    options = [argument for argument in arguments if argument not in paths]
    tests = [Path(suite, *Path(path).parts[1:]) for path in paths or ["test"]]

    with tempfile.NamedTemporaryFile() as report:
        lit = [sys.executable, "-c", "from lit.main import main; main()", "-sv", "--output", report.name]
        status = subprocess.call([*lit, *options, *tests])
        results = Path(report.name).read_text()

    if results:
        codes = Counter(test["code"] for test in json.loads(results)["tests"] if test["code"] != "EXCLUDED")
        passed, skipped = (sum(codes[code] for code in group) for group in (PASSED, SKIPPED))
        print(f"{passed} passed, {codes.total() - passed - skipped} failed, {skipped} skipped")
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
