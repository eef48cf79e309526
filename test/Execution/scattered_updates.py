# RUN: %python %s %{device}
"""Scalar updates that take a shorter way where nothing else in their kernel could tell: 16-bit adds as packed ones, and
a warp's integer updates of one address as one. The cases of other suites share kernels that rule those ways out."""

import accesses
import numpy as np
import samples
import suite
from checks import exact, require_equal
from elements import BF16, F16, I8, I16, I32, I64, INDEX
from kernel import Launch, clauses
from memory import Memory
from operations import Operation
from tiles import TileCase

GRID = 2


def scatter(draw, case, memory, operation, keys, contents, operands, used, masked, tiled):
    """Updates `memory` at `keys`, whose axes are the block and the thread or the tile's."""
    element, length = memory.element, keys.shape[1]
    cells = memory.cells(0, keys)
    mask = samples.mask(draw.rng, keys.shape) if masked else np.ones(keys.shape, bool)
    cells = np.where(mask, cells, -1)

    def read(name, of, values):
        buffer = case.buffer(f"{name}.in", of, values)
        type = of.tensor([length]) if tiled else str(of)
        op = f"tile.load {buffer}[%bid, %c0] : {type}," if tiled else f"memref.load {buffer}[%bid, %tid] :"
        case.emit(f"%{name} = {op} {buffer.type}")
        return type

    memory.open(contents)
    type, key_type, words = read("v", element, operands), read("k", INDEX, keys), read("words", I32, mask)
    case.emit(f"%on = arith.trunci %words : {words} to {words.replace('i32', 'i1')}")
    address = f"{memory}[%k : {key_type}]" if tiled else f"{memory}[%k]"
    rest = clauses(masked and "if %on", "order(relaxed)")
    case.emit(f"%old = tile.atomic_rmw {operation.kind} %v, {address} {rest} : {type}, {memory.type}")
    if used:
        olds = case.buffer("olds", element, np.zeros(keys.shape), written=True)
        op = f"tile.store %old, {olds}[%bid, %c0] : {type}," if tiled else f"memref.store %old, {olds}[%bid, %tid] :"
        case.emit(f"{op} {olds.type}")

    @case.check
    def _(got):
        olds = got["olds"].reshape(keys.shape) if used else None
        accesses.check_update(memory, got, operation, cells, operands, olds)


def start(name, operation, element, threads, form):
    options = clauses(*(f"{key}={value}" for key, value in form.items()))
    return TileCase(f"{name} {operation} {element} {options}", Launch((threads,), GRID))


SWITCHES = dict.fromkeys(("used", "masked", "tiled"), (False, True))


def neighbours_keep_their_bits(draw):
    """Only some elements are added to. The others, and those around a view, hold NaNs, zeros and subnormals."""
    rows = [(Operation(kind), element) for kind in ("add", "sub") for element in (F16, BF16)]
    factors = {"layout": ("static", "dynamic", "inset", "strided"), "size": (1, 2, 101, 102)} | SWITCHES
    for (operation, element), form in draw.covering(rows * 3, **factors):
        case = start("packed", operation, element, 64, form)
        size = form.pop("size")
        memory = Memory(case, "m", element, (size,), form.pop("layout"))
        targets = [-1, 0, size - 1, size, *draw.rng.integers(0, size, size // 3)]
        keys = draw.rng.choice(targets, (GRID, 64 * (5 if form["tiled"] else 1)))
        cells = memory.cells(0, keys)
        contents, operands = samples.updates(draw.rng, operation, element, memory.size, cells)
        spare = ~np.isin(np.arange(memory.size), cells)
        contents[spare] = draw.rng.choice([*samples.nans(element), *samples.corners(element)], spare.sum())
        scatter(draw, case, memory, operation, keys, contents, operands, **form)
        yield case


def neighbours_are_accessed_meanwhile(draw):
    """Through the same array or another, every thread reads and writes a NaN beside the element that it adds to."""
    for element, through in ((F16, "%m"), (BF16, "%view")):
        case = TileCase(f"a neighbour in {through} {element}", Launch((32,), GRID))
        first, second = draw.rng.choice(samples.nans(element), (2, 32 * GRID))
        type = case.buffer("m", element, np.stack([np.zeros_like(first), first], 1).ravel(), written=True).type
        case.input("new", element, second)
        case.emit(f"""
            %view = memref.cast %m : {type} to {type}
            %even = arith.muli %gid, %c2 : index
            %mine = arith.xori %even, %c3 : index
            %one = arith.constant 1.0 : {element}
            tile.atomic_rmw add %one, %m[%even] order(relaxed) : {element}, {type}
            %seen = memref.load {through}[%mine] : {type}
            memref.store %new, {through}[%mine] : {type}""")
        case.output("seen", element)
        swapped = np.arange(32 * GRID) ^ 1

        @case.check
        def _(got, first=first, second=second, swapped=swapped):
            require_equal("seen", got["seen"], first[swapped], exact)
            require_equal("m", got["m"][1::2], second[swapped], exact)

        yield case


def peers_merge(draw):
    kinds = ("add", "add", "sub", "mul", "min", "umax", "and", "xor")
    rows = [(Operation(kind), draw.pick([I8, I16, I32, I32, I64, INDEX])) for kind in kinds]
    factors = {"size": (1, 3, 8, 50), "layout": ("static", "dynamic", "strided")} | SWITCHES
    for number, ((operation, element), form) in enumerate(draw.covering(rows, **factors)):
        # A block size of its own gives each case its own kernel, since updates of two kinds are not merged.
        threads, size = 32 + 8 * number, form.pop("size")
        form["used"] |= operation.kind in ("min", "umax")  # As mere updates, these read first instead.
        case = start(f"peers among {size}", operation, element, threads, form)
        memory = Memory(case, "m", element, (size,), form.pop("layout"))
        keys = draw.rng.integers(-1, size + 1, (GRID, threads * (3 if form["tiled"] else 1)))
        contents, operands = samples.updates(draw.rng, operation, element, memory.size, memory.cells(0, keys))
        scatter(draw, case, memory, operation, keys, contents, operands, **form)
        yield case


suite.main(neighbours_keep_their_bits, neighbours_are_accessed_meanwhile, peers_merge)
