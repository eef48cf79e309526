"""Reductions and scans across the blocks of a grid."""

import operator
from typing import Literal

from ._combiners import Combination, Combiner, one_for_each
from ._control import Operands, flatten, regroup
from ._reductions import Values
from ._shapes import as_tile
from ._trace import choice, clauses, commas
from ._types import Type, bool_
from ._values import Value, make_all, stretch


def combine_tiles(
    operands: Operands, op: Combiner, nan_propagate: bool | None, commutative: bool = False
) -> Combination:
    tiles = list(map(as_tile, flatten(operands)))
    return Combination.of(regroup(tiles, operands), op, nan_propagate, commutative)


def spell_along(along: int | None) -> str:
    if along is not None and operator.index(along) not in range(3):
        raise ValueError(f"along must be None, or an axis of the grid: 0, 1 or 2, not {along}")
    return clauses(along=None if along is None else "xyz"[along])


def grid_reduce(
    tile: Values,
    op: Combiner,
    *,
    along: int | None = None,
    commutative: bool = False,
    memory_order: Literal["acq_rel", "relaxed"] = "acq_rel",
    nan_propagate: bool | None = None,
) -> tuple[Values, Value]:
    """Combines all blocks' tiles, element by element. Gives the total, and whether this block is the one that has it.

    With `along`, each line of blocks along that axis of the grid is combined by itself. Unless `memory_order` is
    "relaxed", that block sees all that the others wrote before.
    """
    parts: Combination = combine_tiles(tile, op, nan_propagate, commutative)
    order = clauses(order=choice("memory_order", memory_order, ["acq_rel", "relaxed"]))
    text = (
        f"tile.grid_reduce {parts.head}{spell_along(along)}{order}{parts.options} : {commas(parts.types)}{parts.body}"
    )
    results: list[Value] = make_all(text, [*parts.types, Type(bool_)])
    return regroup(results[:-1], tile), results[-1]


def grid_scan(
    tile: Values,
    op: Combiner,
    *,
    along: int | None = None,
    identity: Operands | None = None,
    nan_propagate: bool | None = None,
) -> Values:
    """Gives each block the tiles of all earlier blocks combined, element by element. `along` is as in `grid_reduce`.

    The first block gets the identity of a named `op`. A function has none, so it needs `identity`.
    """
    if callable(op) != (identity is not None):
        raise TypeError("identity is what the first block gets: a function needs it, and a named op has its own")
    parts = combine_tiles(tile, op, nan_propagate)
    options = spell_along(along) + parts.options
    if identity is not None:
        pairs = zip(one_for_each("identity", identity, parts.types), parts.types, strict=True)
        options += clauses(identity=commas([stretch(first, type).name for first, type in pairs]))
    text = f"tile.grid_scan {parts.head}{options} : {commas(parts.types)}{parts.body}"
    scanned: Values = regroup(make_all(text, parts.types), tile)
    return scanned
