# RUN: %python %s %{root}/docs/reference/ops.md %S/Inputs
"""Files that users have stored keep their meaning.

every-op.mlir and its bytecode were written by version 1, and never change. A new op or clause goes into version-2.mlir.
"""

import re
import subprocess
import sys
from pathlib import Path

reference, inputs = Path(sys.argv[1]).read_bytes(), Path(sys.argv[2])


def tile_opt(source, *flags):
    return subprocess.run(["tile-opt", *flags], input=source, capture_output=True)


def generic(source):
    done = tile_opt(source, "--mlir-print-op-generic")
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


stored = set()
for path in inputs.glob("*.mlir"):
    text = path.read_bytes()
    meaning = generic(text)
    stored.update(re.findall(rb'"(tile\.[\w.]+)"\(', meaning))
    assert generic(tile_opt(text).stdout) == meaning, f"printing {path.name} changes its meaning"
    written = tile_opt(text, "--emit-bytecode").stdout
    assert generic(written) == meaning, f"writing {path.name} as bytecode changes its meaning"
    # Up to its version 5, MLIR's format holds the sizes of operand groups as an attribute.
    older = tile_opt(text, "--emit-bytecode", "--emit-bytecode-version=5").stdout
    assert generic(older) == meaning, f"writing {path.name} in MLIR's older format changes its meaning"
for path in inputs.glob("*.mlirbc"):
    source = path.with_suffix(".mlir").read_bytes()
    assert generic(path.read_bytes()) == generic(source), f"{path.name} does not mean what its text does"
defined = set(re.findall(rb"^### `(tile\.[\w.]+)`", reference, re.M))
assert stored == defined, f"the stored files and the dialect differ in {sorted(stored ^ defined)}"

# The dialect's entry is followed by section 7, of one byte, which holds the version. A small n is stored as 2n + 1.
section = re.compile(rb"\x07\x03(.)", re.S)
version = section.search(written)
assert version[1][0] // 2 == 2
assert section.search((inputs / "every-op.mlirbc").read_bytes())[1][0] // 2 == 1, "no file of version 1 was read"
later = written[: version.start(1)] + bytes([version[1][0] + 2]) + written[version.end(1) :]
refusal = tile_opt(later)
wanted = f"holds version {version[1][0] // 2 + 1} of the tile dialect, but this build reads version"
assert refusal.returncode == 1 and wanted in refusal.stderr.decode(), refusal.stderr.decode()
