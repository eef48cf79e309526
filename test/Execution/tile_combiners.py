# RUN: %python %s %{device}
"""Combiners that read memory and assert, rows that are regrouped to keep their order, and both in random programs."""

import itertools

import numpy as np
import oracle
import samples
import suite
from combiners import AFFINE
from elements import F8E4M3FN, F32, I1, I32
from kernel import Launch, clauses
from operations import Operation
from programs import Program
from tiles import TileCase, describe, launches

# The table of how permutations of four things compose, which does not commute.
PERMUTATIONS = list(itertools.permutations(range(4)))
PRODUCTS = np.array([[PERMUTATIONS.index(tuple(b[i] for i in a)) for b in PERMUTATIONS] for a in PERMUTATIONS])
OUT_OF_RANGE = 1 << 28


def compose(numbers, counts, first):
    for number, counted in zip(np.moveaxis(numbers, -1, 0), np.moveaxis(counts, -1, 0), strict=True):
        first = np.where(counted, PRODUCTS[first, np.where(counted, number, 0)], first)
    return first


def lookup(draw, shape, launch):
    """A masked-off element would be read far outside the table, and padding or a swap would fail the assertion.

    The block writes the table just before the reduction, and overwrites it just after.
    """
    case = TileCase(f"lookup in {describe(shape)}", launch)
    whole, kept = (launch.grid, *shape), shape[:-1]
    mask = samples.mask(draw.rng, whole)
    numbers = np.where(mask, draw.rng.integers(0, len(PRODUCTS), whole), OUT_OF_RANGE)
    first = draw.rng.integers(0, len(PRODUCTS), whole[:-1])
    tile, line = case.load("x", I32, numbers), case.load("first", I32, first)
    case.load("mask", I1, mask)
    square = case.load("products", I32, np.broadcast_to(PRODUCTS, (launch.grid, *PRODUCTS.shape)))
    table = case.workgroup("table", I32, PRODUCTS.shape)
    case.emit(f"""
        tile.store %products, %table[%c0, %c0] : {square}, {table}
        %places = tile.iota axis({len(kept)}) : {tile}
        %before = arith.constant dense<-1> : {line}
        %product, %last = tile.reduce %x, %places if %mask axis({len(kept)}) init(%first, %before)
            : {tile}, {tile} -> {line}, {line} {{
        ^bb0(%l: i32, %l.place: i32, %r: i32, %r.place: i32):
          %ascends = arith.cmpi slt, %l.place, %r.place : i32
          %exists = arith.cmpi slt, %r.place, %c{shape[-1]}_i32 : i32
          %sound = arith.andi %ascends, %exists : i1
          cf.assert %sound, "the combiner saw padding, or elements out of order"
          %row = arith.index_cast %l : i32 to index
          %column = arith.index_cast %r : i32 to index
          %both = memref.load %table[%row, %column] : {table}
          tile.yield %both, %r.place : i32, i32
        }}
        %zeros = arith.constant dense<0> : {square}
        tile.store %zeros, %table[%c0, %c0] : {square}, {table}""")
    case.tile_result("product", I32, kept, compose(numbers, mask, first))
    case.tile_result("last", I32, kept, np.where(mask, np.arange(shape[-1]), -1).max(-1))
    return case


def lookups(draw):
    for launch, shape in zip(launches(draw, 3, grid=2), draw.shuffled([(700,), (5, 70), (40, 3)]), strict=True):
        yield lookup(draw, shape, launch)


def long_row(draw, shape, layout, masked):
    """Each thread holds several runs of each row, far apart."""
    launch = Launch((128,), grid=2)
    case = TileCase(clauses(f"long rows of {describe(shape)}", masked and "masked", layout), launch)
    whole, kept = (launch.grid, *shape), shape[:-1]
    values, init = AFFINE.draw(draw.rng, whole), AFFINE.draw(draw.rng, whole[:-1])
    mask = samples.mask(draw.rng, whole) if masked else True
    for number in (0, 1):
        tile, line = case.load(f"x{number}", I32, values[number], layout), case.load(f"init{number}", I32, init[number])
    if masked:
        case.load("mask", I1, mask)
    case.emit(f"""
        %out0, %out1 = tile.reduce %x0, %x1 {"if %mask" * masked} axis({len(kept)}) init(%init0, %init1)
            : {tile}, {tile} -> {line}, {line}""")
    case.emit(AFFINE.region)
    for number, wanted in enumerate(AFFINE.reduce(values, len(shape), mask, init)):
        case.tile_result(f"out{number}", I32, kept, wanted)
    return case


def long_rows(draw):
    rows = [
        ((1500,), None),
        ((1280,), "#tile.layout<[r2:1, t128:1, r5:2]>"),
        ((1000,), "#tile.layout<[t32:1, r4:1, t4:32, r2:4]>"),
        ((7, 380), "#tile.layout<[r2:1, t4:32], [r2:2, t32:1, r6:4]>"),
    ]
    for row, form in draw.covering(draw.share(rows, 2), masked=(False, True)):
        yield long_row(draw, *row, **form)


def ragged_row(draw, shape, layout, asserts):
    """Joins ranges of consecutive numbers, and counts them from a constant. Padding or a swap would spoil the count."""
    launch = Launch((128,), grid=2)
    case = TileCase(clauses(f"ragged rows of {describe(shape)}", asserts and "asserting", layout), launch)
    whole, kept = (launch.grid, *shape), shape[:-1]
    numbers = draw.rng.integers(1, 1000, (*whole[:-1], 1)) + np.arange(shape[-1])
    tile, line = case.load("x", I32, numbers, layout), case.load("unused", I32, numbers[..., 0])
    case.emit(f"""
        %ones = arith.constant dense<1> : {tile}
        %first, %last, %count = tile.reduce %x, %x, %ones axis({len(kept)})
            : {tile}, {tile}, {tile} -> {line}, {line}, {line} {{
        ^bb0(%l.first: i32, %l.last: i32, %l.count: i32, %r.first: i32, %r.last: i32, %r.count: i32):
          %next = arith.addi %l.last, %c1_i32 : i32
          %adjacent = arith.cmpi eq, %next, %r.first : i32
          {'cf.assert %adjacent, "the combiner saw padding, or elements out of order"' * asserts}
          %sum = arith.addi %l.count, %r.count : i32
          %checked = arith.select %adjacent, %sum, %c0_i32 : i32
          tile.yield %l.first, %r.last, %checked : i32, i32, i32
        }}""")
    for name, wanted in (("first", numbers[..., 0]), ("last", numbers[..., -1]), ("count", shape[-1])):
        case.tile_result(name, I32, kept, np.broadcast_to(wanted, whole[:-1]))
    return case


def ragged_rows(draw):
    rows = [
        ((draw.between(129, 2000),), None),
        ((7, 39), None),
        ((1001,), "#tile.layout<[r4:1, t128:1, r2:4]>"),
        ((1283,), "#tile.layout<[r2:1, t128:1, r6:2]>"),
        ((3, 70), "#tile.layout<[t4:32], [t32:1, r9:1]>"),
    ]
    for row, form in draw.covering(draw.share(rows, 2), asserts=(False, True)):
        yield ragged_row(draw, *row, **form)


class CombiningProgram(Program):
    """Adds masked combiners, magnitudes, flags and 8-bit floats to the random programs."""

    def along_an_axis(self, x, text, function):
        """Adds to `x` the i32 reduction `$` of `text`, in which {tile}, {line} and {axis} are filled in."""
        if not x.axes:
            return self.binary(x)
        position = self.draw.between(0, len(x.axes) - 1)
        kept = x.axes[:position] + x.axes[position + 1 :]
        types = {"tile": self.type(x.axes), "line": self.type(kept)}
        for name, element in (("flags", I1), ("floats", F32), ("bytes", F8E4M3FN)):
            types |= {name: self.type(x.axes, element), f"line_of_{name}": self.type(kept, element)}
        text = text.format(x=f"%{x.name}", axis=f"axis({position})", **types)
        return self.binary(x, self.fit(self.define(kept, text, lambda a: function(a, position), x), x.axes))

    def last_odd(self, x):
        text = """
            $.odd = arith.trunci {x} : {tile} to {flags}
            $.none = arith.constant dense<2> : {line}
            $ = tile.reduce {x} if $.odd {axis} init($.none) : {tile} -> {line} {{
            ^bb0($.earlier: i32, $.later: i32):
              tile.yield $.later : i32
            }}"""

        def last(a, axis):
            odd = np.flip(a & 1, axis)
            found = np.take_along_axis(np.flip(a, axis), odd.argmax(axis, keepdims=True), axis).squeeze(axis)
            return np.where(odd.any(axis), found, 2)

        return self.along_an_axis(x, text, last)

    def magnitude(self, x):
        kind = self.draw.pick(["abssum", "absmax"])
        text = f"$ = tile.reduce {kind} " + "{x} {axis} : {tile} -> {line}"
        return self.along_an_axis(x, text, lambda a, axis: oracle.reduce(Operation(kind), a, axis))

    def first_odd(self, x):
        text = """
            $.odd = arith.trunci {x} : {tile} to {flags}
            $.any, $ = tile.arg_reduce umax $.odd {axis} : {flags} -> {line_of_flags}, {line}"""
        return self.along_an_axis(x, text, lambda a, axis: np.argmax(a & 1, axis))

    def quantized_peak(self, x):
        text = """
            $.shift = arith.constant dense<21> : {tile}
            $.top = arith.shrsi {x}, $.shift : {tile}
            $.float = arith.sitofp $.top : {tile} to {floats}
            $.small = tile.truncf_sat $.float : {floats} to {bytes}
            $.peak = tile.reduce max $.small {axis} nan(propagate) : {bytes} -> {line_of_bytes}
            $ = arith.fptosi $.peak : {line_of_bytes} to {line}"""
        return self.along_an_axis(
            x, text, lambda a, axis: F32.array(F8E4M3FN.array(F32.array(a >> 21).clip(-448, 448))).max(axis)
        )

    def ops(self):
        return [self.binary, self.pin_layout, self.last_odd, self.magnitude, self.first_odd, self.quantized_peak]


def random_programs(draw):
    for launch in draw.some(launches(draw, 4, grid=2), 2):
        rank = draw.between(1, 3)
        program = CombiningProgram(draw, launch, rank)
        yield program.finish([program.grow(program.source(tuple(range(rank))), 5)])


suite.main(lookups, long_rows, ragged_rows, random_programs)
