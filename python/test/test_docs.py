"""The Python pages and the examples run, and the pages name all of the package and nothing else."""

import inspect
import linecache
import re
import runpy
import typing
from pathlib import Path

import pytest

import tile_mlir as T

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / f"docs/{name}.md" for name in ("python", "launching", "tutorial")]
TEXT = "".join(page.read_text() for page in (*PAGES, ROOT / "docs/porting.md"))
PUBLIC = {name: value for name, value in vars(T).items() if not name.startswith("_") and not inspect.ismodule(value)}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "docs/across-blocks.md", ROOT / "docs/array-functions.md"], ids=lambda page: page.name
)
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
    assert set(re.findall(r"\bT\.(\w+)", TEXT)) == PUBLIC.keys()


def options_of(function):
    """The parameters that may be left out or must be named, and the keys of its `**options`."""
    target = function if inspect.isfunction(function) else type(function).__call__
    for signature in typing.get_overloads(target) or [target]:
        for each in inspect.signature(signature).parameters.values():
            if each.kind == each.VAR_KEYWORD:
                yield from typing.get_args(each.annotation)[0].__annotations__
            elif each.kind == each.KEYWORD_ONLY or each.default is not each.empty:
                yield each.name


def test_every_option_is_listed_beside_its_function():
    prose = re.sub(r"^```.*?^```", "", "".join(page.read_text() for page in PAGES), flags=re.MULTILINE | re.DOTALL)
    passages, missing = re.split(r"\n(?=[\n|-])", prose), {}
    for name, value in PUBLIC.items():
        if callable(value) and not isinstance(value, type) and typing.get_origin(value) is None:
            beside = " ".join(each for each in passages if re.search(rf"\bT\.{name}\b", each))
            if unlisted := set(options_of(value)) - set(re.findall(r"\w+", " ".join(beside.split("`")[1::2]))):
                missing[name] = unlisted
    assert not missing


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
        ("sparse_attention_backward", "[11.  5.  2.]"),
    ],
)
def test_examples(name, printed, capsys):
    runpy.run_path(str(ROOT / f"examples/{name}.py"), run_name="__main__")
    assert capsys.readouterr().out.startswith(printed)
