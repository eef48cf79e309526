"""The Python pages and the examples run, and the pages name all of the package and nothing else."""

import inspect
import linecache
import re
import runpy
from pathlib import Path

import pytest

import tile_mlir as T

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "docs/python.md", ROOT / "docs/launching.md"]
TEXT = "".join(page.read_text() for page in PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets(request, page):
    text, names = page.read_text(), {}
    snippets = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert snippets
    for snippet in snippets:
        # As a notebook does with a cell, so that the statements of its kernels can be rewritten.
        cell, source = f"<{page.name} at {snippet.start()}>", "\n" * text.count("\n", 0, snippet.start(1)) + snippet[1]
        linecache.cache[cell] = len(source), None, source.splitlines(keepends=True), cell
        code = compile(source, cell, "exec")
        if "torch" not in snippet[1] or request.config.getoption("--gpu"):
            exec(code, names)


def test_names():
    public = {name for name, value in vars(T).items() if not name.startswith("_") and not inspect.ismodule(value)}
    assert set(re.findall(r"\bT\.(\w+)", TEXT)) == public


def test_ops():
    ops = re.findall(r"^### `(tile\.\w+)`", (ROOT / "docs/reference/ops.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(tile\.\w+)", TEXT)) <= set(ops)


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("softmax", "[[0.25 0.25 0.5 ]"),
        ("scatter_add", "[[34. 34. 34. 34.]"),
        ("quantize_fp8", "[[448 -7 448 224]]"),
        ("moe_router", "[2 2 0 2]"),
    ],
)
def test_examples(name, printed, capsys):
    runpy.run_path(str(ROOT / f"examples/{name}.py"), run_name="__main__")
    assert capsys.readouterr().out.startswith(printed)
