# REQUIRES: build-tree
# RUN: %python %s %{build}
"""A library uses only what it links. A linker does not check that of static libraries."""

import subprocess
import sys
from pathlib import Path

build = Path(sys.argv[1])
rows = [line.split() for line in (build / "test/link-lists.txt").read_text().splitlines()]
names = {row[0] for row in rows}
links = {name: names.intersection(linked) for name, *linked in rows}


def symbols(library, option):
    command = ["llvm-nm", "--extern-only", "--no-weak", "--format=just-symbols", "--demangle", option]
    lines = subprocess.check_output([*command, build / f"lib/lib{library}.a"], text=True).splitlines()
    return {line for line in lines if line and not line.endswith(".o:")}


def reachable(library):
    return {library}.union(*map(reachable, links[library]))


defined = {name: symbols(name, "--defined-only") for name in names}
used = {name: symbols(name, "--undefined-only") for name in names}
assert used["TileTransforms"] & defined["TileIR"], "no symbol was read"
for name in names:
    for other in names - reachable(name):
        strays = used[name] & defined[other]
        assert not strays, f"{name} does not link {other}, but uses {sorted(strays)}"

assert reachable("TileTransforms") == {"TileTransforms", "TileAnalysis", "TileUtils", "TileTarget", "TileIR"}
for name in names - {"TileTransforms", "TileCompiler", "TileHost", "TileRuntime", "TileCAPI"}:
    assert "TileTransforms" not in reachable(name), name
vendors = [each for each in used["TileTransforms"] if "NVVM::" in each or "ROCDL::" in each]
assert not vendors, vendors
