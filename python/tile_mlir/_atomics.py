"""Atomics, fences and `privatize`. Each works on a scalar, a vector or a tile."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NotRequired, TypedDict, Unpack, get_args

from ._memory import Address, Buffer, as_address
from ._trace import choice, clauses, emit, integer, region
from ._types import Type, as_shape, bool_
from ._values import Operand, Value, as_value, kind_for, make, make_all, nan_policy, same_shape

MemoryOrder = Literal["relaxed", "acquire", "release", "acq_rel", "seq_cst"]
Scope = Literal["block", "cluster", "device", "system"]


class AtomicOptions(TypedDict):
    memory_order: MemoryOrder
    scope: NotRequired[Scope]
    mask: NotRequired[Operand | None]
    align: NotRequired[int | None]
    in_bounds: NotRequired[bool]
    coarse_grained: NotRequired[bool]


def spell_order(memory_order: object, scope: object) -> str:
    order = choice("memory_order", memory_order, get_args(MemoryOrder))
    return clauses(order=order, scope=choice("scope", scope, get_args(Scope)))


def spell_access(address: Address, type: Type, options: AtomicOptions, extra: str = "") -> str:
    """All that follows an atomic's values."""
    if unknown := options.keys() - AtomicOptions.__annotations__.keys():
        raise TypeError(f"this atomic takes no option {min(unknown)!r}")
    if "memory_order" not in options:
        raise TypeError(f"an atomic needs memory_order: one of {', '.join(map(repr, get_args(MemoryOrder)))}")
    order = spell_order(options["memory_order"], options.get("scope", "device"))
    promises = clauses(
        align=integer(options.get("align")),
        in_bounds=bool(options.get("in_bounds")),
        coarse_grained=bool(options.get("coarse_grained")),
    )
    mask = address.spell_mask(options.get("mask"), type)
    return f"{address.spell(type)}{mask}{order}{extra}{promises} : {type}, {address.buffer.type}"


@dataclass(frozen=True)
class ReadModifyWrite:
    kind: str

    def __call__(
        self,
        dst: Address | Buffer,
        value: Operand,
        *,
        nan_propagate: bool | None = None,
        flush_denormals: bool = False,
        observed: bool = False,
        **options: Unpack[AtomicOptions],
    ) -> Value:
        """Combines `value` into memory, and returns what was there."""
        address = as_address(dst)
        operand = address.fit(value)
        extra = clauses(
            nan=nan_policy(nan_propagate, operand.dtype, required=self.kind in ("min", "max")),
            denormal="flush" if flush_denormals else None,
            observed=bool(observed),
        )
        access = spell_access(address, operand.type, options, extra)
        text = f"tile.atomic_rmw {kind_for(self.kind, operand.dtype)} {operand.name}, {access}"
        return address.as_read(make(text, operand.type))


atomic_add, atomic_sub, atomic_mul, atomic_min, atomic_max = map(ReadModifyWrite, ("add", "sub", "mul", "min", "max"))
atomic_and, atomic_or, atomic_xor = map(ReadModifyWrite, ("and", "or", "xor"))
atomic_exch, atomic_inc, atomic_dec = map(ReadModifyWrite, ("xchg", "inc", "dec"))


def atomic_cas(
    dst: Address | Buffer, expected: Operand, value: Operand, **options: Unpack[AtomicOptions]
) -> tuple[Value, Value]:
    """Writes `value` where memory has the bits of `expected`. Returns what was there, and whether it matched."""
    address = as_address(dst)
    old, new = map(address.fit, same_shape(*(as_value(each, address.buffer.dtype) for each in (expected, value))))
    access = spell_access(address, new.type, options)
    found, matched = make_all(f"tile.atomic_cas {old.name}, {new.name}, {access}", [new.type, new.type.of(bool_)])
    return address.as_read(found), address.as_read(matched)


def atomic_load(
    src: Address | Buffer,
    shape: int | Sequence[int] | None = None,
    *,
    length: int | None = None,
    **options: Unpack[AtomicOptions],
) -> Value:
    """Reads a scalar, a tile of `shape`, or a vector of `length`."""
    address = as_address(src)
    dtype = address.buffer.dtype
    if length is None:
        type = address.type_of_tile(shape) or Type(dtype)
    elif shape is None and not address.window:
        type = Type(dtype, "vector", as_shape(length))
    else:
        raise TypeError("atomic_load takes a shape or a length, not both")
    return address.as_read(make(f"tile.atomic_load {spell_access(address, type, options)}", type))


def atomic_store(dst: Address | Buffer, value: Operand, **options: Unpack[AtomicOptions]) -> None:
    address = as_address(dst)
    operand = address.fit(value)
    emit(f"tile.atomic_store {operand.name}, {spell_access(address, operand.type, options)}")


def fence(*, memory_order: MemoryOrder, scope: Scope = "device") -> None:
    emit(f"tile.fence{spell_order(memory_order, scope)}")


@contextmanager
def privatize(buffer: Buffer, *, budget: int | None = None) -> Iterator[None]:
    """Lets the compiler merge the block's relaxed atomics to `buffer`, within `budget` bytes of workgroup memory."""
    if not isinstance(buffer, Buffer):
        raise TypeError(f"privatize takes a whole array, not {buffer!r}")
    with region() as body:
        yield
    emit(f"tile.privatize {buffer.name}{clauses(budget=integer(budget))} : {buffer.type} {body}")
