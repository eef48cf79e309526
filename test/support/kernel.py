"""Test cases as pieces of a kernel, and the joining of many pieces into one kernel.

A piece is plain MLIR with names of its own. These are defined wherever they are used:

  %tid, %bid, %gid, %threads   the thread's rank in its block, the block's, the thread's in the grid, the block's size
  %c4, %c-1_i32, %true         constants, named as MLIR prints them
"""

import math
import re
import textwrap
from dataclasses import dataclass
from functools import partial

import numpy as np
from checks import any_nan, exact, require_equal
from elements import I1, I8, Element

WORKGROUP = "#gpu.address_space<workgroup>"
GLOBAL = "#gpu.address_space<global>"
JUNK = 0x5A5A5A5A5A5A5A5A

RANKS = """\
%tid.x = gpu.thread_id x
%tid.y = gpu.thread_id y
%tid.z = gpu.thread_id z
%dim.x = gpu.block_dim x
%dim.y = gpu.block_dim y
%dim.z = gpu.block_dim z
%bid = gpu.block_id x
%tid.plane = arith.muli %tid.z, %dim.y : index
%tid.row = arith.addi %tid.plane, %tid.y : index
%tid.start = arith.muli %tid.row, %dim.x : index
%tid = arith.addi %tid.start, %tid.x : index
%dim.xy = arith.muli %dim.x, %dim.y : index
%threads = arith.muli %dim.xy, %dim.z : index
%gid.start = arith.muli %bid, %threads : index
%gid = arith.addi %gid.start, %tid : index
"""
PREDEFINED = re.compile(r"%(tid|bid|gid|threads|true|false|c-?\d+(_i\d+)?)$")
NAME = re.compile(r"[%@^][A-Za-z_][\w.-]*")


@dataclass(frozen=True)
class Launch:
    block: tuple[int, ...]
    grid: int = 1
    known: bool = True
    # What tile-opt runs on the kernel first.
    passes: tuple[str, ...] = ()
    # The blocks in a cluster. Unless the kernel states that, the launch does.
    cluster: int | None = None
    states_cluster: bool = True

    def __str__(self):
        sizes = f"{self.grid}x({'x'.join(map(str, self.block))}{'' if self.known else ',unknown'})"
        cluster = self.cluster and f"in clusters of {self.cluster}{'' if self.states_cluster else ',unknown'}"
        return clauses(sizes, cluster, *self.passes)

    @property
    def threads(self):
        return math.prod(self.block)

    @property
    def total(self):
        return self.grid * self.threads


@dataclass
class Buffer:
    """A memref argument. Unless it is `written`, the kernel must leave it as it was."""

    name: str
    element: Element
    contents: np.ndarray
    type: str
    written: bool

    def __str__(self):
        return f"%{self.name}"


def memref(element, shape, *attributes):
    return f"memref<{', '.join([element.shaped(shape), *filter(None, attributes)])}>"


def clauses(*words):
    return " ".join(word for word in words if word)


def junk(element, shape):
    return element.from_bits(np.full(shape, 1 if element is I1 else JUNK))


class Case:
    """One piece of a kernel, with its arguments and the checks of its results."""

    def __init__(self, name, launch):
        self.name, self.launch = f"{name} {launch}", launch
        self.buffers, self.attributions, self.functions, self.checks = [], [], [], []
        self.body = ""
        # The most that this piece takes, the compiler's scratch included.
        self.workgroup_bytes = 0
        # The same for the scratch of tile ops, which all pieces share.
        self.tile_scratch_bytes = 0
        # Whether it has a data race on purpose, and so runs without the race checker.
        self.is_racy = False
        # If set, the race checker must report it, in words that match this pattern.
        self.expected_race = None

    def emit(self, text):
        self.body += textwrap.dedent(text).strip("\n").rstrip() + "\n"

    def function(self, signature, body):
        self.functions.append((signature, textwrap.dedent(body).strip() + "\n"))

    def buffer(self, name, element, contents, written=False, dynamic=False, space=None):
        contents = element.array(contents)
        shape = "?" * contents.ndim if dynamic else contents.shape
        self.buffers.append(Buffer(name, element, contents, memref(element, shape, space), written))
        return self.buffers[-1]

    def workgroup(self, name, element, shape, alignment=None):
        """Defines %name as workgroup memory, and returns its type."""
        type = memref(element, shape, WORKGROUP)
        self.attributions.append(f"%{name} : {type}" + (f" {{llvm.align = {alignment} : i64}}" if alignment else ""))
        self.workgroup_bytes += math.prod(shape) * element.size + 16
        return type

    def input(self, name, element, values):
        """Defines %name as the thread's row of `values`: a scalar, or a vector if there are two axes."""
        width = np.shape(values)[1] if np.ndim(values) == 2 else None
        if element is I1:
            self.input(f"{name}.byte", I8, values)
            self.emit(f"%{name} = arith.trunci %{name}.byte : {I8.vector(width)} to {I1.vector(width)}")
            return
        buffer = self.buffer(f"{name}.in", element, values)
        if width is None:
            self.emit(f"%{name} = memref.load {buffer}[%gid] : {buffer.type}")
        else:
            self.emit(f"%{name} = vector.load {buffer}[%gid, %c0] : {buffer.type}, {element.vector(width)}")

    def output(self, name, element, width=None):
        """Stores every thread's %name. Checks find it under `name`; an i1 is 0 or 1."""
        value = f"%{name}"
        if element is I1:
            element, value = I8, f"%{name}.byte"
            self.emit(f"{value} = arith.extui %{name} : {I1.vector(width)} to {I8.vector(width)}")
        shape = (self.launch.total,) if width is None else (self.launch.total, width)
        buffer = self.buffer(f"{name}.out", element, junk(element, shape), written=True)
        if width is None:
            self.emit(f"memref.store {value}, {buffer}[%gid] : {buffer.type}")
        else:
            self.emit(f"vector.store {value}, {buffer}[%gid, %c0] : {buffer.type}, {element.vector(width)}")

    def check(self, function):
        """Adds a check, which is called with the final contents of the buffers by name."""
        self.checks.append(function)

    def expect(self, name, wanted, equality=any_nan):
        """`wanted` may be a function, which spares the work for a case that is not run."""
        self.check(lambda got: require_equal(name, got[name], wanted() if callable(wanted) else wanted, equality))

    def result(self, name, element, wanted, width=None, equality=any_nan):
        self.output(name, element, width)
        self.expect(name, wanted, equality)

    def verify(self, arrays):
        assert self.checks, f"{self.name} checks nothing"
        results = {}
        for buffer, array in zip(self.buffers, arrays, strict=True):
            results[buffer.name.removesuffix(".out")] = array
            if not buffer.written:
                require_equal(f"read-only {buffer}", array, buffer.contents, exact)
        for check in self.checks:
            check(results)


def _constant(name):
    if name in ("%true", "%false"):
        return f"{name} = arith.constant {name[1:]}\n"
    value, _, type = name[2:].partition("_")
    return f"{name} = arith.constant {value} : {type or 'index'}\n"


def function_body(text):
    """Indents `text`, after the definitions of the predefined names that it uses."""
    used = {name for name in NAME.findall(text) if PREDEFINED.match(name)}
    constants = used - {"%tid", "%bid", "%gid", "%threads"}
    ranks = RANKS if used - constants else ""
    return textwrap.indent(ranks + "".join(map(_constant, sorted(constants))) + text, "    ")


def _renamed(text, suffix):
    return NAME.sub(lambda name: name[0] if PREDEFINED.match(name[0]) else name[0] + suffix, text)


def module(cases):
    """One kernel that runs `cases`, which have the same launch, one after another."""
    parameters, attributions, functions, body = [], [], "", ""
    for number, case in enumerate(cases):
        own = partial(_renamed, suffix=f".{number}" if len(cases) > 1 else "")
        parameters += [own(f"{buffer}: {buffer.type}") for buffer in case.buffers]
        attributions += map(own, case.attributions)
        for signature, text in case.functions:
            functions += f"  func.func private {own(signature)} {{\n{function_body(own(text))}  }}\n"
        body += f"// {case.name}\n{own(case.body)}"
    launch = cases[0].launch
    block = ", ".join(map(str, (*launch.block, 1, 1)[:3]))
    sizes = [f"known_block_size = array<i32: {block}>"] * launch.known
    if launch.cluster and launch.states_cluster:
        sizes.append(f"known_cluster_size = array<i32: {launch.cluster}, 1, 1>")
    header = clauses(
        f"gpu.func @test({', '.join(parameters)})",
        attributions and f"workgroup({', '.join(attributions)})",
        "kernel",
        sizes and f"attributes {{{', '.join(sizes)}}}",
    )
    return f"gpu.module @cases {{\n{functions}  {header} {{\n{function_body(body)}    gpu.return\n  }}\n}}\n"
