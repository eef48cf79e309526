"""Reductions and scans: along a tile's axis, and across the threads of a warp or block."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, TypeVar, Unpack, overload

from ._control import Operands, block_arguments, end_with, flatten, label, regroup
from ._memory import Buffer, spell_mask
from ._trace import choice, clauses, commas, integer, region
from ._types import Type, as_dtype, int32, tile_type
from ._values import Operand, Value, as_value, kind_for, make_all, nan_policy, normal_axis, solid, stretch

Values = TypeVar("Values", Value, tuple[Value, ...])
Combiner = (
    Literal["sum", "prod", "min", "max", "abssum", "absmax", "bitand", "bitor", "bitxor"]
    | Callable[[Any, Any], Operands]
)
"""A name, or an associative function of an earlier and a later value. Given a tuple of values, it takes tuples."""

KINDS = {"sum": "add", "prod": "mul", "bitand": "and", "bitor": "or", "bitxor": "xor"} | {
    name: name for name in ("min", "max", "abssum", "absmax")
}


@dataclass
class Combination:
    """The parts of an op that say what is combined, and how."""

    values: list[Value]
    head: str
    nan: str
    body: str

    @classmethod
    def of(cls, operands: Operands, op: Combiner, nan_propagate: bool | None) -> "Combination":
        values = flatten(operands)
        if not values:
            raise ValueError("there is no value to combine")
        names, dtype = commas([each.name for each in values]), values[0].dtype
        nan = clauses(nan=nan_policy(nan_propagate, dtype, required=op in ("min", "max", "absmax")))
        if not callable(op):
            return cls(values, f"{kind_for(KINDS[choice('op', op, list(KINDS))], dtype)} {names}", nan, "")
        scalars = [Type(each.dtype) for each in values]
        with region() as block:
            earlier, later = block_arguments(scalars), block_arguments(scalars)
            label(block, earlier + later)
            end_with("tile.yield", op(regroup(earlier, operands), regroup(later, operands)), scalars, "the combiner")
        return cls(values, names, nan, f" {block}")

    @property
    def types(self) -> list[Type]:
        return [each.type for each in self.values]

    def axis(self, dim: int) -> int:
        if not all(each.is_tile for each in self.values):
            raise TypeError(f"expected tiles, but got {self.values}; threads' values take warp_ and block_ functions")
        return normal_axis(dim, len(self.values[0].shape))


def without_axis(type: Type, axis: int) -> Type:
    return tile_type(type.dtype, type.shape[:axis] + type.shape[axis + 1 :])


def keep_axis(results: Sequence[Value], axis: int, keepdims: bool) -> list[Value]:
    return [each[(*[slice(None)] * axis, None)] if keepdims else each for each in results]


class ReduceOptions(TypedDict, total=False):
    mask: Operand | None
    init: Operand | None
    nan_propagate: bool | None
    dtype: object
    keepdims: bool


def reduce(
    tile: Values,
    op: Combiner,
    dim: int = -1,
    *,
    mask: Operand | None = None,
    init: Operand | None = None,
    nan_propagate: bool | None = None,
    dtype: object = None,
    keepdims: bool = False,
) -> Values:
    """Reduces along `dim`. `init` is an earlier result to combine with, and `dtype` may be wider than the tile's."""
    operands: Operands = tile
    if dtype is not None and isinstance(tile, Value) and tile.dtype.kind != "float":
        # The dialect extends the sign, and compares as the tile's dtype does.
        wanted = as_dtype(dtype)
        if wanted.bits >= tile.dtype.bits and (tile.dtype.kind != "int" or wanted.kind == "uint"):
            operands = tile.astype(wanted)
    parts = Combination.of(operands, op, nan_propagate)
    axis = parts.axis(dim)
    results = [without_axis(type if dtype is None else type.of(as_dtype(dtype)), axis) for type in parts.types]
    start = None
    if init is not None:
        earlier = as_value(init, results[0].dtype)
        if keepdims and earlier.axes[axis : axis + 1] == (None,):
            earlier = Value(earlier.name, earlier.type, earlier.axes[:axis] + earlier.axes[axis + 1 :])
        start = stretch(earlier, results[0]).name
    options = spell_mask(mask, parts.types[0]) + clauses(axis=axis, init=start) + parts.nan
    text = f"tile.reduce {parts.head}{options} : {commas(parts.types)} -> {commas(results)}{parts.body}"
    reduced: Values = regroup(keep_axis(make_all(text, results), axis, keepdims), tile)
    return reduced


@dataclass(frozen=True)
class Reduction:
    op: Combiner

    def __call__(self, tile: Value, dim: int = -1, **options: Unpack[ReduceOptions]) -> Value:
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


def arg_reduce(
    tile: Value,
    op: Literal["min", "max", "absmax"],
    dim: int = -1,
    *,
    mask: Operand | None = None,
    nan_propagate: bool | None = None,
    keepdims: bool = False,
) -> tuple[Value, Value]:
    """The extreme along `dim`, and as int32 the lowest index that holds it."""
    choice("op", op, ("min", "max", "absmax"))
    parts = Combination.of(solid(tile), op, nan_propagate)
    axis, (type,) = parts.axis(dim), parts.types
    results = [without_axis(type, axis), without_axis(type.of(int32), axis)]
    options = spell_mask(mask, type) + clauses(axis=axis) + parts.nan
    text = f"tile.arg_reduce {parts.head}{options} : {type} -> {commas(results)}"
    extreme, position = keep_axis(make_all(text, results), axis, keepdims)
    return extreme, position


def scan(
    tile: Values,
    op: Combiner,
    dim: int = -1,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    nan_propagate: bool | None = None,
) -> Values:
    """Gives each element the reduction of those up to it along `dim`."""
    parts = Combination.of(tile, op, nan_propagate)
    options = clauses(axis=parts.axis(dim), exclusive=bool(exclusive), reverse=bool(reverse)) + parts.nan
    text = f"tile.scan {parts.head}{options} : {commas(parts.types)}{parts.body}"
    scanned: Values = regroup(make_all(text, parts.types), tile)
    return scanned


def cumsum(tile: Value, dim: int = -1, *, exclusive: bool = False, reverse: bool = False) -> Value:
    return scan(tile, "sum", dim, exclusive=exclusive, reverse=reverse)


class GroupOptions(TypedDict, total=False):
    size: int | None
    stride: int | None
    nan_propagate: bool | None
    scratch: Buffer | None


def group_op(
    name: str,
    over: str,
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
) -> list[Value]:
    parts = Combination.of(operands, op, nan_propagate)
    options = clauses(over=over, size=integer(size), stride=integer(stride), scratch=scratch and scratch.name)
    text = f"tile.{name} {parts.head}{options}{extra}{parts.nan} : {commas(parts.types)}{parts.body}"
    return make_all(text, parts.types * copies)


@dataclass(frozen=True)
class GroupReduction:
    over: str

    def __call__(self, value: Values, op: Combiner, **options: Unpack[GroupOptions]) -> Values:
        """Gives every thread the reduction of its group's values. `size` and `stride` cut smaller groups."""
        reduced: Values = regroup(group_op("group_reduce", self.over, value, op, **options), value)
        return reduced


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
        values, identity = flatten(value), options.pop("identity", None)
        firsts = None
        if identity is not None:
            pairs = zip(identity if isinstance(identity, Sequence) else [identity], values, strict=True)
            firsts = commas([stretch(as_value(first, each.dtype), each.type).name for first, each in pairs])
        flags = {name: bool(options.pop(name, False)) for name in ("exclusive", "reverse")}
        extra = clauses(**flags, total=bool(total), identity=firsts)
        results = group_op("group_scan", self.over, value, op, extra, 2 if total else 1, **options)
        scanned = regroup(results[: len(values)], value)
        return (scanned, regroup(results[len(values) :], value)) if total else scanned


warp_reduce, block_reduce = GroupReduction("warp"), GroupReduction("block")
warp_scan, block_scan = GroupScan("warp"), GroupScan("block")
