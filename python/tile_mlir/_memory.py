"""Arrays and workgroup buffers, their addresses, and plain loads and stores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from ._trace import Name, clauses, commas, emit, integer
from ._types import DType, Type, as_dtype, as_shape, bool_, index, int64, spell_shaped, tile_type
from ._values import Operand, Value, as_index, as_scalar, as_value, constant, make, same_shape, solid, stretch

Indices = Value | int | tuple[Value | int, ...]


def is_index_tile(operand: object) -> bool:
    return isinstance(operand, Value) and operand.is_tile and bool(operand.axes)


class Buffer:
    """An array argument or workgroup memory.

    `buffer[i, j]` reads or writes one thread's element, and as in CUDA its bounds are not checked.
    `buffer.at[i, j]` is an address, for `load`, `store` and the atomics, which check them.
    """

    def __init__(self, name: Name, type: str, dtype: DType, extents: Sequence[int | None]) -> None:
        self.name, self.type, self.dtype, self.extents = name, type, dtype, tuple(extents)

    def __repr__(self) -> str:
        return f"<traced {self.type}>"

    @property
    def ndim(self) -> int:
        return len(self.extents)

    @property
    def shape(self) -> tuple[Value | int, ...]:
        """An argument's extents are traced values, so one compilation serves all sizes."""
        return tuple(
            extent or make(f"memref.dim {self.name}, {constant(axis, index).name} : {self.type}", Type(index))
            for axis, extent in enumerate(self.extents)
        )

    @property
    def at(self) -> "Addresses":
        return Addresses(self)

    def __getitem__(self, indices: Indices) -> Value:
        address = self.at[indices]
        if any(map(is_index_tile, address.indices)):
            return load(address)
        return make(f"memref.load {address.unchecked()} : {self.type}", Type(self.dtype))

    def __setitem__(self, indices: Indices, operand: Operand) -> None:
        address = self.at[indices]
        value = address.fit(operand)
        if value.is_tile:
            store(address, value)
        elif value.type.container == "vector":
            emit(f"vector.store {value.name}, {address.unchecked()} : {self.type}, {value.type}")
        else:
            emit(f"memref.store {value.name}, {address.unchecked()} : {self.type}")

    def __iter__(self) -> NoReturn:
        raise TypeError("Python cannot loop over an array in a kernel; write `@T.loop(x.shape[0])` over a function")


@dataclass(frozen=True)
class Addresses:
    buffer: Buffer

    def __getitem__(self, key: Indices) -> "Address":
        indices = key if isinstance(key, tuple) else (key,)
        if len(indices) != self.buffer.ndim:
            raise IndexError(f"{self.buffer!r} needs {self.buffer.ndim} indices, but got {len(indices)}")
        if any(isinstance(each, slice) for each in indices):
            raise IndexError("an array is not sliced; write T.load(x.at[row, first], shape=...)")
        return Address(self.buffer, indices)


@dataclass(frozen=True, eq=False)
class Address:
    """A scalar index is the origin of its axis. A tile of indices picks rows, or gathers."""

    buffer: Buffer
    indices: tuple[Value | int, ...]

    def unchecked(self) -> str:
        if any(isinstance(each, int) and each < 0 for each in self.indices):
            raise IndexError("a negative index does not count from the end in a kernel")
        return self.spell(Type(self.buffer.dtype))

    def gathered_type(self) -> Type | None:
        """The tile that this names by itself, if every index is a tile."""
        tiles = [each for each in self.indices if isinstance(each, Value) and is_index_tile(each)]
        if not tiles or len(tiles) < len(self.indices):
            return None
        return tile_type(self.buffer.dtype, same_shape(*tiles)[0].shape)

    def fit(self, operand: Operand) -> Value:
        """The value to write here."""
        value = solid(operand, self.buffer.dtype)
        gathered = None if is_index_tile(value) else self.gathered_type()
        return stretch(value, gathered) if gathered else value

    def spell(self, accessed: Type) -> str:
        return f"{self.buffer.name}[{commas([spell_index(each, accessed) for each in self.indices])}]"


def spell_index(operand: Value | int, accessed: Type) -> str:
    if not isinstance(operand, Value) or not is_index_tile(operand):
        return str(as_index(operand).name)
    if accessed.container != "tensor":
        raise TypeError(f"a tile of indices needs a tile to access, not a {accessed!r}; make one with T.full")
    if operand.dtype.kind not in ("int", "uint"):
        raise TypeError(f"expected integers as indices, but got {operand.dtype}")
    if operand.dtype.kind == "uint":  # The dialect reads indices as signed.
        operand = operand.astype(int64 if operand.dtype.bits >= 32 else "int32")
    if None in operand.axes:
        operand = stretch(operand, accessed)
    return f"{operand.name} : {operand.type}"


def as_address(where: Address | Buffer) -> Address:
    if isinstance(where, Buffer):
        return where.at[(0,) * where.ndim]
    if not isinstance(where, Address):
        raise TypeError(f"expected an array or an address, but got {where!r}; write x.at[i] in place of x[i]")
    return where


def spell_mask(mask: Operand | None, masked: Type) -> str:
    if mask is None:
        return ""
    flags = as_value(mask, bool_)
    return f" if {(stretch(flags, masked) if flags.axes else flags.item()).name}"


def load(
    src: Address | Buffer,
    shape: int | Sequence[int] | None = None,
    *,
    mask: Operand | None = None,
    pad: Operand | None = None,
    align: int | None = None,
    in_bounds: bool = False,
    nontemporal: bool = False,
) -> Value:
    """Reads a tile. An element that is masked off or outside the array is `pad`, or 0."""
    address = as_address(src)
    buffer = address.buffer
    type = address.gathered_type() if shape is None else tile_type(buffer.dtype, as_shape(shape))
    if type is None:
        raise TypeError("load needs a shape, unless every index is a tile")
    filler = None if pad is None else as_scalar(pad, buffer.dtype).name
    options = spell_mask(mask, type) + clauses(
        pad=filler, align=integer(align), in_bounds=bool(in_bounds), nontemporal=bool(nontemporal)
    )
    return make(f"tile.load {address.spell(type)}{options} : {type}, {buffer.type}", type)


def store(
    dst: Address | Buffer,
    tile: Operand,
    *,
    mask: Operand | None = None,
    align: int | None = None,
    in_bounds: bool = False,
) -> None:
    """Writes a tile, but for the elements that are masked off or outside the array."""
    address = as_address(dst)
    value = address.fit(tile)
    if not value.is_tile:
        raise TypeError(f"store writes a tile, not {value!r}; one thread's value is written with x[i] = value")
    options = spell_mask(mask, value.type) + clauses(align=integer(align), in_bounds=bool(in_bounds))
    emit(f"tile.store {value.name}, {address.spell(value.type)}{options} : {value.type}, {address.buffer.type}")


def load_vector(src: Address | Buffer, length: int) -> Value:
    """Reads one thread's consecutive elements, with no check of bounds."""
    address = as_address(src)
    type = Type(address.buffer.dtype, "vector", as_shape(length))
    return make(f"vector.load {address.unchecked()} : {address.buffer.type}, {type}", type)


def alloc_shared(shape: int | Sequence[int], dtype: object) -> Buffer:
    """The block's own memory, which starts as junk."""
    extents, element = as_shape(shape), as_dtype(dtype)
    type = spell_shaped("memref", extents, element, "#gpu.address_space<workgroup>")
    return Buffer(emit(f"memref.alloc() : {type}", 1)[0], type, element, extents)


def distinct(*buffers: Buffer) -> tuple[Buffer, ...]:
    """Promises that the arrays do not overlap. Tile ops on those returned need no barriers between them."""
    operands, types = commas([each.name for each in buffers]), commas([each.type for each in buffers])
    names = emit(f"memref.distinct_objects {operands} : {types}", len(buffers))
    return tuple(Buffer(name, each.type, each.dtype, each.extents) for name, each in zip(names, buffers, strict=True))
