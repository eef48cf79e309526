"""Checks that a file prints as it is written, also after a trip through the generic form and through bytecode.

Comments, spacing and the names of values are free.
"""

import difflib
import re
import subprocess
import sys
from pathlib import Path


def tile_opt(source, *flags):
    return subprocess.run(["tile-opt", *flags], input=source, stdout=subprocess.PIPE, check=True).stdout


def normalized(source):
    """The lines of `source`, with each function's values numbered as they first appear."""
    functions = re.split(r"(?=func\.func)", re.sub(r"//.*", "", source.decode()))
    text = "".join(renumbered(function) for function in functions)
    text = re.sub(r",\s+", ", ", text)
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def renumbered(text):
    numbers = {}
    return re.sub(r"%\w+", lambda name: f"%{numbers.setdefault(name[0], len(numbers))}", text)


written = Path(sys.argv[1]).read_bytes()
for flags in ([], ["--mlir-print-op-generic"], ["--emit-bytecode"]):
    printed = tile_opt(tile_opt(written, *flags))
    if changes := list(difflib.unified_diff(normalized(written), normalized(printed), lineterm="")):
        sys.exit("\n".join([f"after tile-opt {' '.join(flags)}", *changes]))
