"""What a module reports of its kernels, how a layout is drawn, and the package's notices."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import tile_mlir as T

FLOATS = T.ArrayType(T.float32, 1)


@T.kernel(threads=1024)
def hoard(x, *, count):
    """Every value is live across the barrier."""
    cells = T.alloc_shared(100, T.float32)
    values = [x[T.thread_id() + 1024 * each] for each in range(count)]
    cells[T.thread_id()] = values[0]
    T.sync_threads()
    for each, value in enumerate(values):
        x[1024 * each - T.thread_id()] = value * cells[1]


@pytest.mark.parametrize(("chip", "most"), [("sm_90", 64), ("gfx942", 128)])
def test_resources(chip, most):
    if chip == "sm_90" and not shutil.which("ptxas"):
        pytest.skip("needs ptxas")
    few = hoard.compile(np.zeros(1 << 20, np.float32), target=chip, count=2).resources["hoard"]
    many = hoard.compile(FLOATS, target=chip, count=most + 8).resources["hoard"]
    assert 2 < few.registers < 32 < many.registers <= most and few.spilled_bytes == 0 < many.spilled_bytes
    assert few.workgroup_bytes == 400


def test_each_kernel_has_its_own_count():
    kernels = [hoard.trace(FLOATS, count=count).replace("@hoard", name) for name, count in [("@k", 2), ("@big_k", 40)]]
    text = "".join(each.replace("@kernels", f"@m{number}") for number, each in enumerate(reversed(kernels)))
    for chip in ["gfx942"] + ["sm_90"] * bool(shutil.which("ptxas")):
        resources = T.compile(text, chip).resources
        assert resources["k"].registers < 32 < resources["big_k"].registers


def test_remarks_quote_the_python_line():
    @T.kernel(threads=32)
    def count(keys, bins):
        with T.privatize(bins):
            T.atomic_add(bins.at[T.load(keys, 1024)], 1, memory_order="relaxed")

    module = count.compile(*[T.ArrayType(T.int32, 1)] * 2, target="sm_90")
    assert any(re.search(r"remark: privatized by .*\n +with T.privatize\(bins\)", each) for each in module.remarks)


SMALL = "[t3:4, r2:2], [r2:1, t4:1]"


@pytest.mark.parametrize(
    ("text", "threads"), [(SMALL, 12), ("mma_sync 16x8 warps 1x1", 32), ("[t2:1], [r4:1], [t3:2]", 6)]
)
def test_a_layout_is_drawn_as_a_kernel_holds_it(text, threads):
    layout = T.Layout(text)

    @T.kernel(threads=threads)
    def owners(out):
        registers = T.vector(*(T.thread_id().astype(T.int32) * 10 + each for each in range(4)))
        T.store(out, T.from_fragment(registers, layout.shape, layout))

    out = np.zeros(layout.shape, np.int32)
    owners.launch(out, grid=1)
    labels = [each.text for each in ElementTree.fromstring(layout._repr_svg_()) if re.match(r"t\d", each.text or "")]
    assert labels == [f"t{each // 10} r{each % 10}" for each in out.flat]


def test_padding_is_grey():
    assert T.Layout(SMALL, (5, 7)).svg().count('fill="#e5e7eb"') == 6 * 8 - 5 * 7


def test_the_manual_has_this_drawing():
    assert (Path(__file__).resolve().parents[2] / "docs/layout.svg").read_text() == T.Layout(SMALL).svg()


def test_bad_layouts():
    with pytest.raises(T.CompileError, match="expected"):
        T.Layout("[q4:1]")
    with pytest.raises(ValueError, match=r"covers \(6, 8\)"):
        T.Layout(SMALL, (7, 8))
    with pytest.raises(IndexError, match="not an element"):
        T.Layout(SMALL).owner(6, 0)
    huge = T.Layout("[t1024:1, r1024:1]")
    with pytest.raises(ValueError, match="at most"):
        huge.svg()
    assert huge._repr_svg_() is None and huge.owner(1025) == (1, 1)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("LLVM", "LLVM Exceptions"),
        ("LLVM", "TERMS AND CONDITIONS"),
        ("xxHash", "Yann Collet"),
        ("Unicode", "Unicode, Inc"),
        ("nanobind", "Wenzel Jakob"),
    ],
)
def test_the_package_has_the_notices_of_what_it_bundles(name, words):
    assert words in (Path(T.__file__).parent / f"notices/{name}.txt").read_text(encoding="utf-8")
