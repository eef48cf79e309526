"""Reductions and scans: along a tile's axes, and across the threads of a warp or block."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict, TypeGuard, TypeVar, Unpack, overload

from ._bounds import Bounds
from ._combiners import Combination, Combiner, one_for_each
from ._control import Operands, flatten, regroup
from ._lines import Lines
from ._memory import Buffer
from ._shapes import Dims
from ._trace import clauses, commas, integer
from ._types import DType, as_dtype, bool_, int32, weak_index
from ._values import Operand, Value, as_value, make_all, stretch

Values = TypeVar("Values", Value, tuple[Value, ...])


class ReduceOptions(TypedDict, total=False):
    mask: Operand | None
    init: Operand | None
    nan_propagate: bool | None
    dtype: object
    keepdims: bool


def convert_elements(tile: Value, op: Combiner, dtype: DType) -> tuple[Value, Combiner]:
    """Converts the elements first where the dialect cannot: it only widens, and takes integers as signed."""
    if dtype.bits < tile.dtype.bits or (dtype.bits == tile.dtype.bits and tile.dtype.kind == "float"):
        return as_value(tile, dtype), op
    if tile.dtype.kind == "float":
        return tile, op
    if tile.dtype.kind != "int":
        return tile.astype(dtype), "max" if op == "absmax" else "sum" if op == "abssum" else op
    return (tile.astype(dtype) if dtype.kind == "uint" and op not in ("absmax", "abssum") else tile), op


def is_count(tile: object, op: Combiner) -> TypeGuard[Value]:
    return op == "sum" and isinstance(tile, Value) and tile.dtype == bool_


def as_count(counts: Value, flags: Value) -> Value:
    """Like an extent, a sum of booleans mixes with floats, and never takes a narrow dtype."""
    return as_value(counts, weak_index)._within(Bounds(0, flags.size))


def reduce(
    tile: Values,
    op: Combiner,
    dim: Dims = -1,
    *,
    mask: Operand | None = None,
    init: Operands | None = None,
    commutative: bool = False,
    nan_propagate: bool | None = None,
    dtype: object = None,
    keepdims: bool = False,
) -> Values:
    """Reduces along one axis, a tuple of them, or with None all. A function sees the elements in row-major order.

    `init` is an earlier result to combine with, which a function needs if there is a `mask`. `commutative` promises
    that the function may see the elements in any order. `dtype` is that of the result.
    """
    operands: Operands = tile
    if dtype is None and is_count(tile, op):
        counts = reduce_sum(tile, dim, mask=mask, nan_propagate=nan_propagate, dtype=int32, keepdims=keepdims)
        counted: Values = regroup([sum(flatten(init), as_count(counts, tile))], tile)
        return counted
    if dtype is not None and isinstance(tile, Value):
        operands, op = convert_elements(tile, op, as_dtype(dtype))
    lines = Lines(operands, dim)
    parts = Combination.of(lines.merged, op, nan_propagate, commutative)
    results = [lines.reduced_type(type.dtype if dtype is None else as_dtype(dtype)) for type in parts.types]
    starts = [] if init is None else [lines.fit_result(each, keepdims) for each in one_for_each("init", init, results)]
    names = commas([each.name for each in starts])
    options = lines.spell_mask(mask) + clauses(axis=lines.axis, init=names or None) + parts.options
    text = f"tile.reduce {parts.head}{options} : {commas(parts.types)} -> {commas(results)}{parts.body}"
    reduced: Values = regroup([lines.keep_axes(each, keepdims) for each in make_all(text, results)], tile)
    return reduced


@dataclass(frozen=True)
class Reduction:
    op: Combiner

    def __call__(self, tile: Value, dim: Dims = -1, **options: Unpack[ReduceOptions]) -> Value:
        """`reduce` with this `op`."""
        return reduce(tile, self.op, dim, **options)


reduce_sum, reduce_prod, reduce_min, reduce_max = (
    Reduction("sum"),
    Reduction("prod"),
    Reduction("min"),
    Reduction("max"),
)
reduce_abssum, reduce_absmax = Reduction("abssum"), Reduction("absmax")
reduce_bitand, reduce_bitor, reduce_bitxor = Reduction("bitand"), Reduction("bitor"), Reduction("bitxor")


def scan(
    tile: Values,
    op: Combiner,
    dim: int | None = -1,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    nan_propagate: bool | None = None,
) -> Values:
    """Gives each element the reduction of those up to it along `dim`, or with None in the flattened tile."""
    if is_count(tile, op):
        counts = scan(tile.astype(int32), op, dim, exclusive=exclusive, reverse=reverse, nan_propagate=nan_propagate)
        counted: Values = regroup([as_count(counts, tile)], tile)
        return counted
    lines = Lines.along_one_axis(tile, dim)
    parts = Combination.of(lines.merged, op, nan_propagate)
    options = clauses(axis=lines.axis, exclusive=bool(exclusive), reverse=bool(reverse)) + parts.options
    text = f"tile.scan {parts.head}{options} : {commas(parts.types)}{parts.body}"
    scanned: Values = regroup(make_all(text, parts.types), tile)
    return scanned


def cumsum(tile: Value, dim: int | None = -1, *, exclusive: bool = False, reverse: bool = False) -> Value:
    return scan(tile, "sum", dim, exclusive=exclusive, reverse=reverse)


class GroupOptions(TypedDict, total=False):
    size: int | None
    stride: int | None
    nan_propagate: bool | None
    scratch: Buffer | None


def group_op(
    name: str,
    over: str | None,
    operands: Operands,
    op: Combiner,
    extra: str = "",
    copies: int = 1,
    /,
    *,
    size: int | None = None,
    stride: int | None = None,
    nan_propagate: bool | None = None,
    scratch: Buffer | None = None,
    commutative: bool = False,
) -> list[Value]:
    parts = Combination.of(operands, op, nan_propagate, commutative)
    options = clauses(over=over, size=integer(size), stride=integer(stride), scratch=scratch and scratch.name)
    text = f"tile.{name} {parts.head}{options}{extra}{parts.options} : {commas(parts.types)}{parts.body}"
    return make_all(text, parts.types * copies)


@dataclass(frozen=True)
class GroupReduction:
    over: str

    def __call__(
        self, value: Values, op: Combiner, *, commutative: bool = False, **options: Unpack[GroupOptions]
    ) -> Values:
        """Gives every thread the reduction of its group's values. `size` and `stride` cut smaller groups."""
        results = group_op("group_reduce", self.over, value, op, commutative=commutative, **options)
        reduced: Values = regroup(results, value)
        return reduced


def group_scan(name: str, over: str | None, value: Any, op: Combiner, total: bool, /, **options: Any) -> Any:
    values, identity = flatten(value), options.pop("identity", None)
    firsts = None
    if identity is not None:
        types = [each.type for each in values]
        pairs = zip(one_for_each("identity", identity, types), types, strict=True)
        firsts = commas([stretch(first, type).name for first, type in pairs])
    flags = {name: bool(options.pop(name, False)) for name in ("exclusive", "reverse")}
    extra = clauses(**flags, total=bool(total), identity=firsts)
    results = group_op(name, over, value, op, extra, 2 if total else 1, **options)
    scanned = regroup(results[: len(values)], value)
    return (scanned, regroup(results[len(values) :], value)) if total else scanned


class ScanOptions(GroupOptions, total=False):
    exclusive: bool
    reverse: bool
    identity: Operands | None


@dataclass(frozen=True)
class GroupScan:
    over: str

    @overload
    def __call__(self, value: Values, op: Combiner, **options: Unpack[ScanOptions]) -> Values: ...
    @overload
    def __call__(
        self, value: Values, op: Combiner, *, total: Literal[True], **options: Unpack[ScanOptions]
    ) -> tuple[Values, Values]: ...
    def __call__(self, value: Any, op: Combiner, *, total: bool = False, **options: Any) -> Any:
        """Gives each thread the reduction of the ranks up to its own, and with `total` also that of them all.

        An exclusive scan by a function gives the first rank `identity`.
        """
        return group_scan("group_scan", self.over, value, op, total, **options)


warp_reduce, block_reduce = GroupReduction("warp"), GroupReduction("block")
warp_scan, block_scan = GroupScan("warp"), GroupScan("block")
