# RUN: %python %s %{root}/docs/reference/ops.md %S/Inputs/every-op.mlir %S/Inputs/every-op.mlirbc
"""Files that users have stored keep their meaning.

After adding an op, add it to every-op.mlir and run `scripts/build update-stored`. If the old bytecode no longer reads,
first raise the version in lib/IR/Bytecode.cpp.
"""

import re
import subprocess
import sys
from pathlib import Path

reference, text, bytecode = (Path(path).read_bytes() for path in sys.argv[1:])


def tile_opt(source, *flags):
    return subprocess.run(["tile-opt", *flags], input=source, capture_output=True)


def generic(source):
    done = tile_opt(source, "--mlir-print-op-generic")
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


meaning = generic(text)
defined = set(re.findall(rb"^### `(tile\.[\w.]+)`", reference, re.M))
stored = set(re.findall(rb'"(tile\.[\w.]+)"\(', meaning))
assert stored == defined, f"every-op.mlir and the dialect differ in {sorted(stored ^ defined)}"
assert generic(bytecode) == meaning, "the stored bytecode does not mean what the stored text does"
assert generic(tile_opt(text).stdout) == meaning, "printing changes the meaning"
written = tile_opt(text, "--emit-bytecode").stdout
assert generic(written) == meaning, "writing bytecode changes the meaning"

# The dialect's entry is followed by section 7, of one byte, which holds the version. A small n is stored as 2n + 1.
version = re.search(rb"\x07\x03(.)", written, re.S)
later = written[: version.start(1)] + bytes([version[1][0] + 2]) + written[version.end(1) :]
refusal = tile_opt(later)
wanted = f"holds version {version[1][0] // 2 + 1} of the tile dialect, but this build reads version"
assert refusal.returncode == 1 and wanted in refusal.stderr.decode(), refusal.stderr.decode()
