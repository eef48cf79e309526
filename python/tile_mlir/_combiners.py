"""What every reduction and scan says: which values it combines, and how."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from ._control import Operands, block_arguments, end_with, flatten, label, regroup
from ._trace import choice, clauses, commas, region
from ._types import Type
from ._values import Value, kind_for, nan_policy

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
