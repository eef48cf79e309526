"""Generalises what launches have shown into promises, and spells those as attributes."""

import math
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ._native import LARGEST_MULTIPLE
from ._source import KernelSource
from ._trace import commas
from ._types import ArrayType, DType, int32, int64

Facts = Sequence[int]
"""What one launch shows, from `_native.observe`."""

EXACT_SHAPES = 4


class Role(Enum):
    """What one of a launch's facts is."""

    ADDRESS = auto()
    DISTINCT = auto()
    SIZE = auto()
    STRIDE = auto()
    INTEGER = auto()
    OTHER = auto()
    GRID = auto()


class Range(NamedTuple):
    """What a variant assumes of one fact."""

    lowest: int = int64.lowest
    highest: int = int64.highest
    multiple: int = 1
    is_strict: bool = False
    """It turns away multiples of `LARGEST_MULTIPLE`, which are worth a variant of their own."""

    def lenient(self) -> "Range":
        return self._replace(is_strict=False)

    def __str__(self) -> str:
        return f"#tile.range<{self.lowest} to {self.highest}{f' multiple {self.multiple}' * (self.multiple > 1)}>"


Promises = tuple[Range, ...]
"""One for each fact."""

ANYTHING = Range()


def roles_of_type(type: ArrayType | DType) -> list[Role]:
    if isinstance(type, ArrayType):
        return [Role.ADDRESS, Role.DISTINCT, *[Role.SIZE] * type.rank, *[Role.STRIDE] * type.rank]
    return [Role.INTEGER if type.kind != "float" and type.bits >= 32 else Role.OTHER]


def roles_of(source: KernelSource) -> list[Role]:
    return [role for each in source.parameters for role in roles_of_type(each.type)] + [Role.GRID] * 3


def cover(numbers: Collection[int]) -> Range:
    """Keeps only the sign, whether 32 bits are enough, and a power of two that divides them."""
    width = int32 if int32.lowest <= min(numbers) and max(numbers) <= int32.highest else int64
    return Range(0 if min(numbers) >= 0 else width.lowest, width.highest, math.gcd(LARGEST_MULTIPLE, *numbers))


def alike(fact: int) -> Range:
    """The sizes, strides or addresses that get the same code as `fact`."""
    lowest, highest, multiple, _ = cover([fact])
    return Range(1 if fact > 0 else lowest, highest, multiple, is_strict=multiple < LARGEST_MULTIPLE)


def choose_promises(source: KernelSource, earlier: Sequence[Facts], facts: Facts) -> Promises:
    """The first few shapes are exact. After those, a size or a stride is exact only if it has never varied."""
    roles, launches = roles_of(source), [*earlier, facts]
    of_shape = [position for position, role in enumerate(roles) if role in (Role.SIZE, Role.STRIDE, Role.GRID)]
    shapes = [tuple(launch[position] for position in of_shape) for launch in launches]
    is_early = shapes[-1] in list(dict.fromkeys(shapes))[:EXACT_SHAPES]
    is_grid_steady = all(launch[-3:] == facts[-3:] for launch in earlier)
    is_grid_exact = (is_early or is_grid_steady) and all(0 < size <= int32.highest for size in facts[-3:])

    def choose(role: Role, fact: int, seen: set[int]) -> Range:
        match role:
            case Role.ADDRESS:
                return alike(fact)
            case Role.DISTINCT:
                return Range(fact, fact)
            case Role.SIZE | Role.STRIDE:
                return Range(fact, fact) if is_early or seen == {fact} else alike(fact)
            case Role.GRID if is_grid_exact:
                return Range(fact, fact)
            # Counters and seeds change at every launch. A large uint32 is negative to the kernel, so it gets no range.
            case Role.INTEGER if cover(seen).highest == int32.highest:
                return cover(seen)
        return ANYTHING

    return tuple(map(choose, roles, facts, map(set, zip(*launches, strict=True))))


def spell_attributes(type: ArrayType | DType, ranges: Iterator[Range]) -> Iterator[str]:
    """Takes one parameter's ranges."""
    if isinstance(type, DType):
        if (integer := next(ranges)) != ANYTHING:
            yield f"tile.range = {integer}"
        return
    yield f"tile.align = {next(ranges).multiple}"
    if next(ranges).lowest == 1:
        yield "tile.distinct"
    for name in ("sizes", "strides") if type.rank else ():
        yield f"tile.{name} = [{commas([next(ranges) for _ in range(type.rank)])}]"


def with_promises(source: KernelSource, promises: Promises) -> str:
    ranges = iter(promises)
    on_parameters = [list(spell_attributes(each.type, ranges)) for each in source.parameters]
    grid = list(ranges)
    known = f"known_grid_size = array<i32: {commas([size.lowest for size in grid])}>"
    return source.text(on_parameters, ["tile.may_add_workspace", *([] if ANYTHING in grid else [known])])
