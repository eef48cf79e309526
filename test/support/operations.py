"""The kinds, NaN policies, orders and scopes that the dialect defines, and their legal pairings."""

from dataclasses import dataclass

from elements import ELEMENTS, FLOAT8S, I1

ORDERS = ("relaxed", "acquire", "release", "acq_rel", "seq_cst")
LOAD_ORDERS = ("relaxed", "acquire", "seq_cst")
STORE_ORDERS = ("relaxed", "release", "seq_cst")
FENCE_ORDERS = ORDERS[1:]
SCOPES = ("block", "cluster", "device", "system")
POLICIES = ("propagate", "ignore")


@dataclass(frozen=True)
class Operation:
    kind: str
    nan: str | None = None

    def __str__(self):
        return f"{self.kind}-{self.nan}" if self.nan else self.kind

    @property
    def policy(self):
        return f"nan({self.nan})" if self.nan else ""


def atomic_operations(element):
    shared = [Operation(kind) for kind in ("add", "sub", "mul", "xchg")]
    if element.is_float:
        return shared + [Operation(kind, nan) for kind in ("min", "max") for nan in POLICIES]
    return shared + [Operation(kind) for kind in ("min", "max", "umin", "umax", "and", "or", "xor", "inc", "dec")]


def reduce_operations(element):
    if element is I1:
        return [Operation(kind) for kind in ("and", "or", "xor", "min", "max", "umin", "umax")]
    if element.is_float:
        sums = [Operation(kind, nan) for kind in ("add", "mul", "abssum") for nan in (None, "ignore")]
        return sums + [Operation(kind, nan) for kind in ("min", "max", "absmax") for nan in POLICIES]
    kinds = ("add", "mul", "min", "max", "umin", "umax", "and", "or", "xor", "abssum", "absmax")
    return [Operation(kind) for kind in kinds]


ATOMIC_UPDATES = [(operation, element) for element in ELEMENTS for operation in atomic_operations(element)]
FLAG_UPDATES = [(Operation(kind), I1) for kind in ("and", "or", "xor", "xchg")]
REDUCTIONS = [(operation, element) for element in (I1, *ELEMENTS) for operation in reduce_operations(element)]
FLOAT8_REDUCTIONS = [(operation, element) for element in FLOAT8S for operation in reduce_operations(element)]
