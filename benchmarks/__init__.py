"""Times kernels written in `tile` beside their peers. Run `python3 -m benchmarks --help`."""

import os
import sys
from pathlib import Path

# Where tile is not installed, the checkout's build serves.
BUILD = Path(__file__).resolve().parent.parent / "build"
os.environ["PATH"] += f"{os.pathsep}{BUILD / 'bin'}"
sys.path.append(str(BUILD / "python"))
