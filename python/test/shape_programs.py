"""Random kernels, as Python source, that chain shape ops with reductions, scans, selection and atomics.

Each step adds a line to the kernel and works out that line's value with NumPy. Floats hold small integers and NaNs, and
are summed only where every order gives the same result.
"""

import math
from dataclasses import dataclass

import ml_dtypes
import numpy as np

INTEGERS = ("int8", "uint8", "int16", "int32", "uint32", "int64")
DTYPES = ("bool", *INTEGERS, "float8_e5m2", "float16", "bfloat16", "float32", "float64")
THREADS = (1, 7, 32, 33, 48, 64, 96, 100, 128, 160, 256)
EXTENTS = (1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 8, 12, 16, 17, 24, 32, 33, 64, 96, 100, 128, 257)
MAX_RANK = 6
# These two keep a kernel's compile time to a fraction of a second.
MAX_ELEMENTS, MAX_ELEMENTS_PER_THREAD = 1600, 16


def is_float(array):
    return array.dtype.kind not in "biu"


def widened(array):
    return array.astype(np.float64) if is_float(array) else array


def limits(array):
    if is_float(array):
        return -math.inf, math.inf
    return (False, True) if array.dtype == bool else (np.iinfo(array.dtype).min, np.iinfo(array.dtype).max)


def sums_exactly(array):
    if not is_float(array):
        return array.dtype != bool
    return bool(np.abs(widened(array)).sum() <= 2 ** ml_dtypes.finfo(array.dtype).nmant)


def as_lines(array, axes):
    """Has the named axes flattened into the last."""
    moved = np.moveaxis(array, sorted(axes), range(-len(axes), 0))
    return moved.reshape(*moved.shape[: array.ndim - len(axes)], -1)


def ranking(lines, op, nan_first):
    """The indices along the last axis, best first."""
    values = widened(lines)
    keys = values if op == "min" else -values if is_float(lines) else ~values
    return np.lexsort((keys, np.isnan(values) != nan_first))


def spell_key(subscript):
    if isinstance(subscript, slice):
        return ":".join("" if each is None else str(each) for each in (subscript.start, subscript.stop, subscript.step))
    return "..." if subscript is Ellipsis else str(subscript)


@dataclass
class Tile:
    name: str
    value: np.ndarray

    def __str__(self):
        return self.name


class NoFit(Exception):
    """The step cannot be applied to this tile."""


def require(condition):
    if not condition:
        raise NoFit


class Program:
    def __init__(self, seed, steps):
        self.random = np.random.default_rng(seed)
        self.threads = self.pick(THREADS)
        self.budget = min(MAX_ELEMENTS, max(64, self.threads * MAX_ELEMENTS_PER_THREAD))
        self.lines, self.arguments, self.expected = [], {}, {}
        tile = self.load(self.data(self.shape(), self.pick(DTYPES)))
        self.tiles = [tile]
        while len(self.tiles) <= steps:
            before = len(self.lines), dict(self.arguments), dict(self.expected)
            try:
                result = self.pick(STEPS)(self, tile)
                require(result.value.size <= self.budget and result.value.ndim <= MAX_RANK)
            except NoFit:
                self.lines, self.arguments, self.expected = self.lines[: before[0]], before[1], before[2]
                continue
            self.tiles.append(tile := result)
            # A stored tile constrains the layouts around it, so most are left free.
            if len(self.tiles) > steps or tile.value.size < 4 or self.chance(0.25):
                self.store(tile)
            if tile.value.size < 4:
                tile = self.pick(self.tiles)

    @property
    def source(self):
        header = f"@T.kernel(threads={self.threads})\ndef kernel({', '.join(self.arguments)}):\n"
        return header + "".join(f"    {line}\n" for line in self.lines)

    def pick(self, choices):
        return choices[self.number(0, len(choices))]

    def number(self, low, high):
        return int(self.random.integers(low, high))

    def chance(self, probability):
        return self.random.random() < probability

    def shape(self):
        rank = self.pick((1, 2, 2, 2, 3, 3, 4, 5, 6))
        while (
            math.prod(shape := tuple(self.pick(EXTENTS[: 9 if rank > 3 else None]) for _ in range(rank))) > self.budget
        ):
            pass
        return shape

    def data(self, shape, dtype):
        spread = 2 if dtype == "bool" else self.pick((2, 10, 100))
        array = self.random.integers(0 if dtype == "bool" else -spread, spread, shape).astype(dtype)
        if is_float(array) and self.chance(0.3):
            array[np.asarray(self.random.random(shape) < 0.05)] = math.nan
        return array

    def axis(self, tile):
        require(tile.value.ndim)
        return self.number(-tile.value.ndim, tile.value.ndim)

    def dims(self, tile):
        """A reduction's `dim`, and the axes that it names."""
        rank = tile.value.ndim
        several = tuple(self.random.permutation(rank)[: self.number(0, rank + 1)].tolist())
        dim = self.pick((None, several or None, self.axis(tile), self.axis(tile)))
        return dim, tuple(range(rank)) if dim is None else tuple(int(each) % rank for each in np.atleast_1d(dim))

    def nan_option(self, tile):
        propagate = self.chance(0.5)
        return propagate, f", nan_propagate={propagate}" if is_float(tile.value) else ""

    def argument(self, value):
        self.arguments[name := f"a{len(self.arguments)}"] = value
        return name

    def define(self, expression, value):
        self.lines.append(f"{(name := f't{len(self.lines)}')} = {expression}")
        return Tile(name, np.array(value))

    def load(self, array):
        return self.define(f"T.load({self.argument(array)}, {array.shape})", array)

    def output(self, start, expected):
        self.expected[name := self.argument(start)] = expected
        return name

    def store(self, tile):
        self.lines.append(f"T.store({self.output(np.ones_like(tile.value), tile.value)}, {tile})")

    def subscript(self, extent):
        """A subscript for NumPy, and its spelling in the kernel."""
        if self.chance(0.25):
            number = self.number(-extent, extent)
            return number, self.argument(number) if self.chance(0.4) else str(number)
        step = self.pick((None, None, None, 2, 2, 3, -1, -2))
        if self.chance(0.3):
            start, stop = sorted(self.random.choice(extent + 1, 2, replace=False).tolist())
            shift = -extent if stop < extent and self.chance(0.3) else 0
            name, step = self.argument(start + shift), abs(step or 1)
            return slice(start, stop, step), f"{name}:{name} + {stop - start}:{step}"
        while True:
            ends = [self.pick((None, extent // 2, self.number(-extent - 1, extent + 2))) for _ in range(2)]
            if range(extent)[part := slice(*ends, step)]:
                return part, spell_key(part)

    def key(self, tile):
        shape = tile.value.shape
        require(shape)
        pairs = [self.subscript(extent) if self.chance(1.5 / len(shape)) else (slice(None), ":") for extent in shape]
        if pairs[0][1] == ":":
            pairs[0] = Ellipsis, "..."
        if self.chance(0.15):
            pairs.insert(self.number(0, len(pairs) + 1), (None, "None"))
        return tuple(each for each, _ in pairs), ", ".join(text for _, text in pairs)

    def reshape(self, tile):
        shape, rest = [], tile.value.size
        for _ in range(self.number(0, MAX_RANK)):
            shape.append(self.pick([each for each in range(1, rest + 1) if rest % each == 0][:8]))
            rest //= shape[-1]
        shape.insert(self.number(0, len(shape) + 1), self.pick((rest, -1)))
        return self.define(f"{tile}.reshape({tuple(shape)})", tile.value.reshape(shape))

    def transpose(self, tile):
        require(tile.value.ndim > 1)
        order = self.random.permutation(tile.value.ndim).tolist()
        return self.define(f"T.transpose({tile}, {order})", tile.value.transpose(order))

    def take_part(self, tile):
        key, text = self.key(tile)
        return self.define(f"{tile}[{text}]", tile.value[key])

    def insert(self, tile):
        (key, text), result = self.key(tile), tile.value.copy()
        shape = [extent if self.chance(0.8) else 1 for extent in np.shape(result[key])]
        require(len(shape) <= MAX_RANK)
        part = self.load(self.data(shape, result.dtype.name))
        result[key] = part.value
        return self.define(f"{tile}.at[{text}].set({part})", result)

    def concatenate(self, tile):
        axis = self.axis(tile)
        shape = list(tile.value.shape)
        shape[axis] = self.pick((shape[axis], self.number(1, shape[axis] + 3)))
        parts = [tile, self.load(self.data(shape, tile.value.dtype.name)), tile][self.number(0, 2) :]
        function = "stack" if tuple(shape) == tile.value.shape and self.chance(0.5) else "concatenate"
        result = getattr(np, function)([each.value for each in parts], axis)
        return self.define(f"T.{function}([{', '.join(map(str, parts))}], {axis})", result)

    def gather(self, tile):
        axis = self.axis(tile)
        shape, extent = [each if self.chance(0.85) else 1 for each in tile.value.shape], tile.value.shape[axis]
        shape[axis] = self.pick((extent, self.pick(EXTENTS[:14])))
        at = self.random.integers(-extent - 2, extent + 2, shape).astype(self.pick(INTEGERS))
        wide = at.astype(np.int64)
        picked = np.take_along_axis(tile.value, wide % extent, axis)
        result = np.where((-extent <= wide) & (wide < extent), picked, np.zeros_like(picked))
        return self.define(f"T.take_along_axis({tile}, {self.load(at)}, {axis})", result)

    def elementwise(self, tile):
        """Joins two branches of the program, so that their layouts must meet."""
        x = tile.value
        other = self.pick([each for each in self.tiles if each.value.size == x.size and each.value.dtype == x.dtype])
        require(x.ndim)
        y, flags = other.value.reshape(x.shape)[..., ::-1], self.data(x.shape, "bool")
        text = f"T.where({self.load(flags)}, {tile}, {other}.reshape({x.shape})[..., ::-1])"
        return self.define(text, np.where(flags, x, y))

    def convert(self, tile):
        dtype = self.pick(DTYPES)
        values, lowest = widened(tile.value), 0 if dtype.startswith("uint") else -128
        require(dtype != tile.value.dtype.name and lowest <= float(values.min()) and float(values.max()) < 128)
        return self.define(f"{tile}.astype('{dtype}')", values.astype(dtype))

    def reduce(self, tile):
        x, (dim, axes), keepdims = tile.value, self.dims(tile), self.chance(0.3)
        op = self.pick(["min", "max"] + ["sum", "sum"] * sums_exactly(x) + ["bitxor"] * (not is_float(x)))
        function = {"min": np.minimum, "max": np.maximum, "sum": np.add, "bitxor": np.bitwise_xor}[op]
        identity = {"min": limits(x)[1], "max": limits(x)[0]}.get(op, 0)
        options, counts = ", nan_propagate=True" if is_float(x) and op != "sum" else "", True
        if self.chance(0.3):
            options += f", mask={self.load(counts := self.data(x.shape, 'bool'))}"
        result = function.reduce(widened(x), axes, keepdims=keepdims, initial=identity, where=counts).astype(x.dtype)
        zero = " + 0" if is_float(x) and op == "sum" else ""  # An empty sum may be -0, which top_k tells from +0.
        reduced = self.define(f"T.reduce({tile}, '{op}', {dim}, keepdims={keepdims}{options}){zero}", result)
        if not keepdims:
            return reduced
        return self.define(
            f"T.where({tile} == {reduced}, {reduced}, T.full((), 0, {tile}.dtype))",
            np.where(x == result, x, np.zeros_like(x)),
        )

    def reduce_in_order(self, tile):
        """A polynomial hash, which any other order of the elements would change."""
        x, (dim, axes) = tile.value, self.dims(tile)
        require(not is_float(x))
        lines, counts, options = as_lines(x.astype(np.uint32), axes), np.ones(x.shape, bool), ""
        if self.chance(0.4):
            options = f", mask={self.load(counts := self.data(x.shape, 'bool'))}, init=(0, 1)"
        result = np.zeros(lines.shape[:-1], np.uint32)
        for column, counted in zip(np.moveaxis(lines, -1, 0), np.moveaxis(as_lines(counts, axes), -1, 0), strict=True):
            result = np.where(counted, np.add(np.multiply(result, np.uint32(31)), column), result)
        pair = f"({tile}.astype('uint32'), T.full({x.shape}, 31, 'uint32'))"
        return self.define(
            f"T.reduce({pair}, lambda a, b: (a[0] * b[1] + b[0], a[1] * b[1]), {dim}{options})[0]", result
        )

    def arg_reduce(self, tile):
        (dim, axes), op, (propagate, nan) = self.dims(tile), self.pick(("min", "max")), self.nan_option(tile)
        best = ranking(as_lines(tile.value, axes), op, propagate)[..., 0]
        return self.define(f"T.arg_reduce({tile}, '{op}', {dim}{nan})[1]", best.astype(np.int32))

    def scan(self, tile):
        x, axis, reverse = tile.value, self.axis(tile), self.chance(0.3)
        op = self.pick(["max"] + ["sum", "sum"] * sums_exactly(x))
        flip = (lambda array: np.flip(array, axis)) if reverse else (lambda array: array)
        result = flip((np.add if op == "sum" else np.maximum).accumulate(flip(widened(x)), axis)).astype(x.dtype)
        nan = ", nan_propagate=True" if is_float(x) and op == "max" else ""
        return self.define(f"T.scan({tile}, '{op}', {axis}, reverse={reverse}{nan})", result)

    def top_k(self, tile):
        x, axis, op, (propagate, nan) = tile.value, self.axis(tile), self.pick(("min", "max")), self.nan_option(tile)
        extent = x.shape[axis]
        k = min(extent, self.pick((1, 2, 3, 8, self.number(1, extent + 1), extent)))
        at = np.moveaxis(ranking(np.moveaxis(x, axis, -1), op, propagate)[..., :k], -1, axis)
        call = (
            f"T.top_k({tile}, {k}, '{op}', {axis}{nan})"
            if k < extent
            else f"T.sort({tile}, {axis}, {op == 'max'}{nan})"
        )
        pair = self.define(call, ())
        results = [Tile(f"{pair}[0]", np.take_along_axis(x, at, axis)), Tile(f"{pair}[1]", at.astype(np.int32))]
        if self.chance(0.5):
            self.store(results.pop(self.number(0, 2)))
        return results[0]

    def scatter(self, tile):
        """Atomics into a few cells, which are then read back as a tile."""
        x = tile.value
        require(x.ndim and x.dtype.itemsize > 1 and not np.isnan(widened(x)).any())
        op = self.pick(["max"] + ["add"] * sums_exactly(x))
        cells = np.zeros(self.pick((1, 5, 40)), x.dtype)
        keys, result = self.random.integers(0, len(cells), x.shape, np.int32), widened(cells).copy()
        (np.add if op == "add" else np.maximum).at(result, keys, widened(x))
        out = self.output(cells, result := result.astype(x.dtype))
        nan = ", nan_propagate=True" if is_float(x) and op == "max" else ""
        self.lines.append(f"T.atomic_{op}({out}.at[{self.load(keys)}], {tile}, memory_order='relaxed'{nan})")
        return self.define(f"T.load({out}, {len(cells)})", result)


STEPS = (
    *(Program.reshape, Program.transpose, Program.take_part) * 3,
    *(Program.insert, Program.concatenate, Program.gather, Program.reduce, Program.top_k) * 2,
    *(Program.elementwise, Program.convert, Program.reduce_in_order, Program.arg_reduce, Program.scan, Program.scatter),
)
