# RUN: %python %s %{root} README.md docs/tutorial.md docs/tiles.md docs/running.md docs/debugging.md docs/linalg.md
"""Follows a page as a reader would: saves each kernel under the name in its first line, and runs each `$` command.

A command must succeed, and each line below it must be part of what it prints.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def squeeze(text):
    return " ".join(text.split())


def follow(page, folder):
    commands = 0
    for language, block in re.findall(r"^```(mlir|console)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "mlir":
            (folder / re.match(r"// (\w+\.mlir)", block)[1]).write_text(block)
            continue
        for command, *lines in (step.splitlines() for step in re.split(r"^\$ ", block, flags=re.M)[1:]):
            script = f'python() {{ "{sys.executable}" "$@"; }}; set -o pipefail; {command}'
            done = subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True)
            printed = squeeze(done.stderr + done.stdout)
            missing = [line for line in lines if squeeze(line) not in printed]
            assert done.returncode == 0 and not missing, f"{page.name}: {command}\n{missing}\n{printed[-1000:]}"
            commands += 1
    assert commands, f"{page} has no commands"


root = Path(sys.argv[1])
for name in sys.argv[2:]:
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(Path(shutil.which("tile-run")).parent.parent, f"{folder}/build")
        os.symlink(root / "examples", f"{folder}/examples")
        follow(root / name, Path(folder))
