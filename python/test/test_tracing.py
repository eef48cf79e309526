"""The front end's own rules: what it refuses, where it points, and when it compiles again."""

import copy
import inspect
import math
import pickle
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from softmax import softmax

import tile_mlir as T

FLOATS, INTEGERS = T.ArrayType(T.float32, 1), T.ArrayType(T.int32, 1)


def escapes(x, n):
    inside = []
    T.when(n[0] > 0)(lambda: inside.append(x[0]))
    x[1] = inside[0]


def unmarked(value):
    return value if value > 0 else 0


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        (lambda x, n: unmarked(x[0]), TypeError, "cannot branch.*@T.function"),
        (lambda x, n: max(x[0], x[1]), TypeError, "T.maximum"),
        (lambda x, n: list(range(n[0])), TypeError, "@T.loop"),
        (lambda x, n: math.exp(x[0]), TypeError, "T.exp"),
        (lambda x, n: list(x), TypeError, "for i in range"),
        (lambda x, n: T.load(x, x.shape[0]), TypeError, "keyword-only parameter"),
        (escapes, ValueError, "made inside a loop, branch"),
        (lambda x, n: x[0], TypeError, "returns a value"),
        (lambda x, n: x[0] + n[0], TypeError, "float32 does not mix with int32"),
        (lambda x, n: n[0] * 0.5, TypeError, "a Python float does not mix with int32"),
        (lambda x, n: n[0] / 2, TypeError, "/ is not defined on int32"),
        (lambda x, n: n[0] + (1 << 31), OverflowError, "out of the range of int32"),
        (lambda x, n: x[0].astype(T.float16) + 65520, OverflowError, "out of the range of float16"),
        (lambda x, n: x[0] + np.ones(3), TypeError, "traced value or a number"),
        (lambda x, n: T.load(x, 4) + T.load(x, 8), TypeError, r"shapes \(4,\), \(8,\) do not broadcast"),
        (lambda x, n: T.load(x, 4) + T.load_vector(x, 4), TypeError, "does not broadcast"),
        (lambda x, n: x[0, 0], IndexError, "needs 1 indices"),
        (lambda x, n: x[x[0]], TypeError, "expected an integer"),
        (lambda x, n: T.load(x), TypeError, "needs a shape"),
        (lambda x, n: T.store(x, T.vector(1.0)), TypeError, "T.store_vector"),
        (lambda x, n: T.atomic_add(x, 1), TypeError, "needs memory_order"),
        (lambda x, n: T.atomic_add(x, 1, memory_order="consume"), ValueError, "'acquire'"),
        (lambda x, n: T.atomic_add(x, 1, memory_order="relaxed", scoop="block"), TypeError, "no option 'scoop'"),
        (lambda x, n: T.atomic_add(x[0], 1, memory_order="relaxed"), TypeError, r"write x.at\[i\]"),
        (lambda x, n: T.atomic_max(x, 1, memory_order="relaxed"), TypeError, "need nan_propagate"),
        (lambda x, n: T.atomic_max(n, 1, memory_order="relaxed", nan_propagate=True), TypeError, "has no NaN"),
        (lambda x, n: T.reduce_absmax(T.load(x, 8)), TypeError, "need nan_propagate"),
        (lambda x, n: T.warp_reduce(x[0], "min"), TypeError, "need nan_propagate"),
        (lambda x, n: T.maximum(x[0], 0), TypeError, "need nan_propagate"),
        (lambda x, n: T.reduce_sum(x[0]), TypeError, "warp_ and block_"),
        (lambda x, n: T.reduce_sum(T.load(x, 8), 1), IndexError, "dim=1"),
        (lambda x, n: T.any_sync(n[0]), TypeError, "expected bool"),
        (lambda x, n: T.ceildiv(x[0], 2), TypeError, "not defined on float32"),
        (lambda x, n: T.privatize(x.at[0]).__enter__(), TypeError, "whole array"),
        (lambda x, n: T.loop(4, 0, 0), ValueError, "must not be zero"),
        (lambda x, n: T.iota(129, dtype=T.int8), OverflowError, "128, is out of the range of int8"),
        (lambda x, n: T.iota((257, 2), 0, T.uint8), OverflowError, "256, is out of the range of uint8"),
        (
            lambda x, n: T.loop(4, init=x[0])(lambda i, last: n[i]),
            TypeError,
            "float32 on one path and a scalar of int32",
        ),
        (lambda x, n: T.loop(4)(lambda i: i), TypeError, "must return 0 values"),
    ],
)
def test_refusals(body, error, message):
    with pytest.raises(error, match=message):
        T.kernel(body).trace(FLOATS, INTEGERS)


def test_numbers_never_wrap_by_themselves():
    with pytest.raises(TypeError, match="float32 does not mix with float16"):
        T.kernel(lambda x, n: x[0] + n).trace(FLOATS, np.float16(1))
    with pytest.raises(T.LaunchError, match="cannot hold 9223372036854775808"):
        T.kernel(lambda n: None).launch(1 << 63, grid=1)


def test_a_kernel_is_made_from_a_function():
    with pytest.raises(TypeError, match="not from 128"):
        T.kernel(128)


def test_kernels_and_modules_can_be_copied():
    assert pickle.loads(pickle.dumps(softmax)) is copy.deepcopy(softmax) is softmax
    module = softmax.compile(*[T.ArrayType(T.float32, 2)] * 2, target="sm_80", width=8)
    assert pickle.loads(pickle.dumps(module)).asm == module.asm


def test_ops_need_a_kernel():
    with pytest.raises(RuntimeError, match="only inside a function decorated"):
        T.thread_id()


def place_of(function, text):
    lines, first = inspect.getsourcelines(function)
    number, line = next((first + i, line) for i, line in enumerate(lines) if text in line)
    return (
        re.escape(f"{inspect.getfile(function)}:{number}:{line.index(text) + 1}: error: ")
        + ".*\n +"
        + re.escape(line.strip())
    )


def helper(x):
    T.atomic_add(x, 1, memory_order="relaxed", scope="cluster")


def test_diagnostics_point_at_the_python_line():
    def invalid(x):
        x[0] = T.atomic_load(x, memory_order="release")

    def faulty(x):
        x[0] = 1 + x[T.thread_id()]

    def asserting(x):
        T.device_assert(x[0] > 0, 'needs "é"')

    with pytest.raises(T.CompileError, match=place_of(invalid, "T.atomic_load")):
        T.kernel(invalid).compile(FLOATS, target="sm_90")
    with pytest.raises(T.CompileError, match=place_of(helper, "T.atomic_add")):
        T.kernel(lambda x: helper(x)).compile(FLOATS, target="sm_80")
    with pytest.raises(T.LaunchError, match=place_of(faulty, "x[T.thread_id()]")):
        T.kernel(faulty).launch(np.zeros(4, np.float32), grid=1)
    with pytest.raises(T.LaunchError, match='needs "é"'):
        T.kernel(asserting).launch(np.zeros(4, np.float32), grid=1)


def test_a_race_names_both_lines():
    def rotate(cells, *, barrier):
        me = T.thread_id()
        neighbour = cells[(me + 32) % 64]
        if barrier:
            T.sync_threads()
        cells[me] = neighbour

    cells, checked = np.arange(64), T.kernel(threads=64, check_races=True)(rotate)
    checked.launch(cells, grid=1, barrier=True)
    assert cells.tolist() == [*range(32, 64), *range(32)]
    module = pickle.loads(pickle.dumps(T.compile(checked.trace(cells, barrier=False), "gfx942", check_races=True)))
    for launch in lambda: checked.launch(cells, grid=1, barrier=False), lambda: module.launch("rotate", cells):
        with pytest.raises(T.LaunchError, match="data race") as raised:
            launch()
        assert all(each in str(raised.value) for each in ("neighbour = cells[", "cells[me] = neighbour", "'cells'"))


def test_traced_once_for_each_signature():
    traces = []

    @T.kernel(threads=1)
    def füll(out, n, *, value=1):
        traces.append(value)
        out[0] = value

    out = np.zeros(4, np.float32)
    launches = [
        ((out, 1), {}, True),
        ((np.zeros(9, np.float32), 2), {}, False),
        ((out, 1.0), {}, True),
        ((out[::2], 1), {}, True),
        ((out.astype(np.float16), 1), {}, True),
        ((out, 1), {"target": "gfx942"}, True),
        ((out, 1), {"value": math.nan}, True),
        ((out, 1), {"value": float("nan")}, False),
        ((out, 1), {"value": 0.0}, True),
        ((out, 1), {"value": -0.0}, True),
    ]
    for arguments, options, is_new in launches:
        traces.clear()
        füll.launch(*arguments, grid=1, **options)
        assert bool(traces) == is_new, (arguments, options)
    assert np.signbit(out[0])
    assert füll.compile(out, 1, target="sm_90") is füll.compile(out, 1, target="sm_90", value=1)
    assert füll.compile(out, T.index, target="sm_90") is füll.compile(FLOATS, 1, target="sm_90", value=1)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((np.zeros(1, np.complex64),), {}, T.LaunchError, "argument 0 'out' of 'fill' .* not a supported dtype"),
        (("text",), {}, T.LaunchError, "argument 0 'out' of 'fill' cannot be passed"),
        ((np.broadcast_to(0, 4),), {}, T.LaunchError, "argument 0 'out' of 'fill' .* read-only"),
        ((), {}, TypeError, "missing 1 required positional argument: 'out'"),
        ((), {"out": 1}, TypeError, "pass it by position"),
        ((np.zeros(1),), {"value": [1]}, TypeError, "must be hashable"),
        ((np.zeros(1),), {"valeu": 1}, TypeError, "unexpected keyword argument 'valeu'"),
        ((np.zeros(1),), {"threads": 2048}, T.Error, "1024"),
    ],
)
def test_bad_launches(arguments, options, error, message):
    @T.kernel
    def fill(out, *, value=1):
        out[0] = value

    with pytest.raises(error, match=message):
        fill.launch(*arguments, grid=1, **options)


def test_every_op_can_be_written():
    def everything(x, n):
        value, tile, flag, layout = x[0], T.load(x, 128), n[0] > 0, "[t128:1]"
        T.store(x, T.maximum(tile, T.minimum(tile, 0, nan_propagate=False), nan_propagate=False))
        T.atomic_store(
            x,
            T.atomic_cas(x, T.atomic_load(x, memory_order="relaxed"), 1, memory_order="relaxed")[0],
            memory_order="release",
        )
        T.fence(memory_order="seq_cst")
        with T.privatize(x):
            T.atomic_add(x, T.block_scan(T.warp_reduce(value, "sum"), "sum"), memory_order="relaxed")
        T.full(8, T.reduce(T.cumsum(tile), lambda a, b: a + b))
        T.arg_reduce(tile.astype(T.float16, saturate=True), "max", nan_propagate=True)
        T.take_along_axis(tile.reshape(8, 16).T[2].at[0].set(1), T.sort(T.iota(8))[1])
        T.from_fragment(T.to_fragment(T.convert_layout(tile, layout), 1, layout), 128, layout)
        T.any_sync(T.elect(mask=T.ballot(flag) & T.activemask() & T.match_any_sync(T.shfl_xor(value, 1))))
        T.syncthreads_count(T.syncthreads_or(flag))
        T.sync_warp()
        T.from_fixed(*T.to_fixed(tile @ tile, 1, terms=8), 1, terms=8)
        T.grid_reduce(T.grid_scan(T.cluster_reduce(T.cluster_scan(tile, "sum"), "sum"), "sum"), "sum")
        T.peer(T.alloc_shared(8, x.dtype), 0)
        T.sync_cluster()

    text = T.kernel(everything).trace(FLOATS, INTEGERS)
    generic = subprocess.check_output(["tile-opt", "--mlir-print-op-generic"], input=text, text=True)
    reference = (Path(__file__).resolve().parents[2] / "docs/reference/ops.md").read_text()
    unwritten = set(re.findall(r"^### `(tile\.\w+)`", reference, re.MULTILINE))
    unwritten -= set(re.findall(r'"(tile\.\w+)"\(', generic))
    assert unwritten == {"tile.multi_access", "tile.staged_matmul"}, "only what the passes make has no Python spelling"


def test_clauses_reach_the_ir():
    def promises(x):
        options = {"scope": "block", "align": 16, "in_bounds": True, "coarse_grained": True}
        T.atomic_add(x, 1, memory_order="acq_rel", flush_denormals=True, observed=True, **options)
        T.exp(x[0], fast=True)
        with T.privatize(x, budget=0):
            pass

    text = subprocess.check_output(["tile-opt"], input=T.kernel(promises).trace(FLOATS), text=True)
    assert "order(acq_rel) scope(block) denormal(flush) align(16) in_bounds coarse_grained observed" in text
    assert "fastmath<afn>" in text and "budget(0)" in text
