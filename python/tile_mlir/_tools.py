"""The commands that the wheel installs."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Becomes the tool that the command is named after."""
    tool = Path(__file__).with_name("bin") / Path(sys.argv[0]).name
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(tool, [tool.name, *sys.argv[1:]])
