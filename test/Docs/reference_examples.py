# RUN: %python %s %{root}/docs/reference/ops.md
"""Each example in the op reference parses and verifies."""

import re
import subprocess
import sys
from pathlib import Path

# The syntax leaves these open, so the parser takes them as they come.
OPEN_TYPES = {"%mask": "i1", "%acc": "tensor<8xf16>"}


def check(example):
    """Makes the values that `example` takes a function's arguments. The parser's complaints give their types."""
    defined = re.findall(r"^\s*(%.*?) = |\^bb0\((.*)\)", example, re.M)
    types = dict.fromkeys(set(re.findall(r"%\w+", example)) - set(re.findall(r"%\w+", str(defined))), "none")
    types |= {name: type for name, type in OPEN_TYPES.items() if name in types}
    body = f"func.return {{test.example = {example}}}" if example.startswith("#") else f"{example}\nfunc.return"
    while True:
        source = f"func.func @example({', '.join(f'{name}: {type}' for name, type in types.items())}) {{\n{body}\n}}"
        done = subprocess.run(["tile-opt"], input=source, capture_output=True, text=True)
        wanted = re.search(
            r"use of value '(%\w+)' expects different type than prior uses: '(.*)' vs 'none'", done.stderr
        )
        if not wanted:
            break
        types[wanted[1]] = wanted[2]
    assert done.returncode == 0, done.stderr


blocks = re.findall(r"^```mlir\n(.*?)\n```", Path(sys.argv[1]).read_text(), re.M | re.S)
assert blocks
for block in blocks:
    # An op goes on over the lines of its region.
    for example in re.split(r"\n(?![ ^}])", block):
        check(example)
