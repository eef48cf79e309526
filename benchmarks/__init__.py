"""Times kernels written in `tile` beside their peers. Run `python3 -m benchmarks --help`."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "examples"))
# Where tile is not installed, the checkout's build serves.
sys.path.append(str(ROOT / "build/python"))
os.environ["PATH"] += f"{os.pathsep}{ROOT / 'build/bin'}"
# Every kernel is compiled afresh, and the user's cache is left alone.
os.environ["TILE_CACHE_BYTES"] = "0"
