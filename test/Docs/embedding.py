# RUN: %python %s %{root}
"""Every piece of code in the embedding guide is a piece of the example that CI builds."""

import re
import sys
from pathlib import Path


def lines(text):
    return "\n" + "\n".join(line.strip() for line in text.strip().splitlines()) + "\n"


root = Path(sys.argv[1])
sources = [lines(path.read_text()) for path in (root / "examples/downstream").rglob("*.*") if path.is_file()]
blocks = re.findall(
    r"^```(?:cmake|cpp|mlir|tablegen)\n(.*?)^```", (root / "docs/embedding.md").read_text(), re.M | re.S
)
assert blocks, "the guide has no code"
for block in blocks:
    assert any(lines(block) in source for source in sources), f"this is not in examples/downstream:\n{block}"
