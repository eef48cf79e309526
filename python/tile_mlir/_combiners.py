"""What every reduction and scan says: which values it combines, and how."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ._control import Operands, as_list, flatten, label, names_and_types, regroup
from ._trace import Name, choice, clauses, commas, emit, region
from ._types import Type, bool_, weak_index
from ._values import Value, as_scalar, as_value, kind_for, nan_policy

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
    options: str
    body: str

    @classmethod
    def of(
        cls, operands: Operands, op: Combiner, nan_propagate: bool | None, commutative: bool = False
    ) -> "Combination":
        """A named `op` commutes without being promised to."""
        values = flatten(operands)
        if not values:
            raise ValueError("there is no value to combine")
        if op in ("sum", "abssum"):
            values = [as_value(each, weak_index) if each.dtype == bool_ else each for each in values]
        names, dtype = commas([each.name for each in values]), values[0].dtype
        nan = clauses(nan=nan_policy(nan_propagate, dtype, required=op in ("min", "max", "absmax")))
        if not callable(op):
            return cls(values, f"{kind_for(KINDS[choice('op', op, list(KINDS))], dtype)} {names}", nan, "")
        with region() as block:
            earlier, later = ([Value(Name(), Type(each.dtype)) for each in values] for _ in range(2))
            label(block, earlier + later)
            returned = as_list(op(regroup(earlier, operands), regroup(later, operands)), len(values), "the combiner")
            results = [as_scalar(each, value.dtype) for each, value in zip(returned, values, strict=True)]
            emit(f"tile.yield{names_and_types(results)}")
        return cls(values, names, nan + clauses(commutative=bool(commutative)), f" {block}")

    @property
    def types(self) -> list[Type]:
        return [each.type for each in self.values]


def one_for_each(parameter: str, given: Operands, types: Sequence[Type]) -> list[Value]:
    """An option that has a value for each of those that are combined."""
    operands = given if isinstance(given, Sequence) else [given]
    if len(operands) != len(types):
        raise TypeError(f"{parameter} needs {len(types)} values, one for each that is combined, not {len(operands)}")
    return [as_value(each, type.dtype) for each, type in zip(operands, types, strict=True)]
