"""Arrays and workgroup buffers, their addresses, and plain loads and stores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from types import EllipsisType, NoneType
from typing import Any, NoReturn

from ._bounds import Bounds
from ._indexing import (
    NEGATIVE_ORIGIN,
    Index,
    as_gather,
    as_position,
    assert_within,
    broadcast,
    counts_from_end,
    from_start,
    is_index_tile,
    refuse_ambiguity,
)
from ._linear import LinearForm
from ._promotion import common_shape
from ._slices import Key, expand_key, fit_part
from ._trace import Name, clauses, commas, emit, integer
from ._types import DType, Type, as_dtype, as_shape, bool_, index, int64, spell_shaped, tile_type, weak_index
from ._values import (
    Operand,
    Value,
    as_index,
    as_integer,
    as_scalar,
    as_value,
    constant,
    make,
    stretch,
    with_shape,
)
from ._windows import Window, open_window, slice_axis

# No address space is larger. This leaves room to know that a multiple of a loop's counter is not negative.
EXTENTS = Bounds(0, 1 << 48)


class Buffer:
    """An array argument or workgroup memory.

    `buffer[i, j]` means what it does in NumPy. Bounds are checked on a GPU only if a tile is read or written.
    `buffer.at[i, j]` is an address, for `load`, `store` and the atomics, which skip what is out of bounds.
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
        return tuple(map(self._extent, range(self.ndim)))

    def _extent(self, axis: int) -> Value | int:
        if static := self.extents[axis]:
            return static
        extent = make(f"memref.dim {self.name}, {constant(axis, index).name} : {self.type}", Type(weak_index))
        extent.form = LinearForm(0, {(self.name, axis): 1})  # Every call gives the same unknown.
        return extent._within(EXTENTS)

    @property
    def at(self) -> "Addresses":
        return Addresses(self)

    def _position(self, operand: Index, axis: int, *, is_checked: bool) -> Value:
        """NumPy's index, counted from the start of its axis."""
        position = as_position(operand)
        if counts_from_end(operand, position):
            position = from_start(position, self._extent(axis))
        if is_checked:
            assert_within(position, self._extent(axis), axis)
        return position

    def _positions(self, key: Key, *, is_tile: bool = False) -> tuple[Value, ...]:
        indices = self.at[key].indices
        is_checked = is_tile or any(map(is_index_tile, indices))
        return tuple(self._position(each, axis, is_checked=is_checked) for axis, each in enumerate(indices))

    def _window(self, key: Key, *, from_end: bool) -> "Address":
        subscripts = expand_key(key, self.ndim)
        places = [place for place, each in enumerate(subscripts) if each is not None]
        for axis, place in enumerate(places):
            if from_end and not isinstance(each := subscripts[place], slice | NoneType):
                subscripts[place] = self._position(each, axis, is_checked=True)

        def slice_of_axis(subscript: slice, axis: int) -> tuple[Index, int]:
            return slice_axis(subscript, axis, self.extents[axis], partial(self._extent, axis) if from_end else None)

        return Address(self, *open_window(subscripts, slice_of_axis))

    def __getitem__(self, key: Key) -> Value:
        if is_window(key):
            return load(self._window(key, from_end=True))
        positions = self._positions(key)
        if not any(map(is_index_tile, positions)):
            return make(f"memref.load {Address(self, positions).unchecked()} : {self.type}", Type(self.dtype))
        like = broadcast(positions)
        return load(Address(self, as_gather(positions, like)), like.shape, in_bounds=True)

    def __setitem__(self, key: Key, operand: Operand) -> None:
        if is_window(key):
            store(self._window(key, from_end=True), operand)
            return
        value = as_value(operand, self.dtype)
        positions = self._positions(key, is_tile=value.is_tile)
        if any(map(is_index_tile, positions)):
            like = broadcast(positions)
            store(Address(self, as_gather(positions, like)), stretch(value, like.type), in_bounds=True)
        elif value.type.container == "scalar":
            emit(f"memref.store {value.name}, {Address(self, positions).unchecked()} : {self.type}")
        elif value.is_tile and value.size == 1:
            store(Address(self, positions), value.reshape(()), in_bounds=True)
        else:
            function = "store" if value.is_tile else "store_vector"
            raise ValueError(
                f"scalar indices name one element, which cannot hold {value!r}; "
                f"to write from there on, use T.{function}(x.at[...], value)"
            )

    def __iter__(self) -> NoReturn:
        raise TypeError("Python cannot loop over an array in a kernel; write `for i in range(x.shape[0])`")


def as_tuple(key: Key) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def is_window(key: Key) -> bool:
    return any(isinstance(each, slice | NoneType | EllipsisType) for each in as_tuple(key))


@dataclass(frozen=True)
class Addresses:
    buffer: Buffer

    def __getitem__(self, key: Key) -> "Address":
        if is_window(key):
            return self.buffer._window(key, from_end=False)
        if len(indices := as_tuple(key)) != self.buffer.ndim:
            raise IndexError(
                f"{self.buffer!r} needs {self.buffer.ndim} indices, but got {len(indices)}; "
                "for a row, write x[row, 0:width] or T.load(x.at[row, 0], width)"
            )
        return Address(self.buffer, indices)


@dataclass(frozen=True, eq=False)
class Address:
    """A scalar index is the origin of its axis. A tile of indices picks rows, or gathers. Slices give a `window`."""

    buffer: Buffer
    indices: tuple[Index, ...]
    window: Window | None = None

    def unchecked(self) -> str:
        if self.window:
            raise IndexError("a vector's address takes no slice; write x.at[first]")
        if any(not isinstance(each, Value) and each < 0 for each in self.indices):
            raise IndexError(NEGATIVE_ORIGIN)
        return self.spell(Type(self.buffer.dtype))

    def type_of_tile(self, shape: int | Sequence[int] | None = None) -> Type | None:
        """The tile to access here. Without `shape`, there is one if slices or index tiles give all its axes."""
        if self.window:
            if shape is not None and as_shape(shape) != self.window.shape:
                raise ValueError(f"the slices have the shape {self.window.shape}, not {shape}; give only one")
            return tile_type(self.buffer.dtype, self.window.accessed)
        if shape is not None:
            return tile_type(self.buffer.dtype, as_shape(shape))
        tiles = list(filter(is_index_tile, self.indices))
        shape = common_shape([each.type for each in tiles]).shape if tiles else ()
        is_gather = shape and all(map(is_index_tile, self.indices[-len(shape) :]))
        return tile_type(self.buffer.dtype, shape) if is_gather else None

    def fit(self, operand: Operand) -> Value:
        """The value to write here."""
        value = as_value(operand, self.buffer.dtype)
        if self.window:
            return fit_part(value, *self.window)
        # Indices of a lower rank than the value pick along their own axes.
        picks = any(is_index_tile(each) and each.ndim < value.ndim for each in self.indices)
        gathered = None if picks else self.type_of_tile()
        return stretch(value, common_shape([gathered, value.type])) if gathered else value

    def as_read(self, value: Value) -> Value:
        """Gives the result of an access the shape that the user expects."""
        return with_shape(value, self.window.shape) if self.window else value

    def spell_mask(self, mask: Operand | None, accessed: Type) -> str:
        if self.window and isinstance(mask, Value) and mask.shape:
            mask = fit_part(mask, *self.window)
        return spell_mask(mask, accessed)

    def spell(self, accessed: Type) -> str:
        aligned = enumerate(self.indices, len(accessed.shape) - len(self.indices))
        spelled = commas([spell_index(each, axis, accessed) for axis, each in aligned])
        refuse_ambiguity(self.indices, accessed)
        return f"{self.buffer.name}[{spelled}]"


def spell_index(operand: Index, axis: int, accessed: Type) -> str:
    """`axis` is the accessed tile's that this index lines up with, or negative if there is none."""
    if not is_index_tile(operand):
        return str(as_index(operand).name)
    if accessed.container != "tensor":
        raise TypeError(f"a tile of indices needs a tile to access, not a {accessed!r}; make one with T.full")
    if as_integer(operand).dtype.kind == "uint":  # The dialect reads indices as signed.
        operand = operand.astype(int64 if operand.dtype.bits >= 32 else "int32")
    if operand.ndim > 1 or axis < 0 or operand.size == 1 < accessed.shape[axis]:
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
    return f" if {(stretch(flags, masked) if flags.shape else flags.item()).name}"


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
    type = address.type_of_tile(shape)
    if type is None:
        if any(map(is_index_tile, address.indices)) or (src is buffer and buffer.ndim):
            raise TypeError("load needs a shape here; write T.load(x.at[row, 0], width) or T.load(x.at[row, 0:width])")
        type = tile_type(buffer.dtype, ())
    filler = None if pad is None else as_scalar(pad, buffer.dtype).name
    options = address.spell_mask(mask, type) + clauses(
        pad=filler, align=integer(align), in_bounds=bool(in_bounds), nontemporal=bool(nontemporal)
    )
    return address.as_read(make(f"tile.load {address.spell(type)}{options} : {type}, {buffer.type}", type))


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
    if value.type.container == "vector":
        raise TypeError(f"store writes a tile, not {value!r}; a thread writes with T.store_vector")
    if not address.window:
        shapes = [tile_type(value.dtype, each.shape) for each in (value, mask) if isinstance(each, Value)]
        value = stretch(value, common_shape(shapes))
    options = address.spell_mask(mask, value.type) + clauses(align=integer(align), in_bounds=bool(in_bounds))
    emit(f"tile.store {value.name}, {address.spell(value.type)}{options} : {value.type}, {address.buffer.type}")


def load_vector(src: Address | Buffer, length: int) -> Value:
    """Reads one thread's consecutive elements, with no check of bounds."""
    address = as_address(src)
    type = Type(address.buffer.dtype, "vector", as_shape(length))
    return make(f"vector.load {address.unchecked()} : {address.buffer.type}, {type}", type)


def store_vector(dst: Address | Buffer, vector: Value) -> None:
    """Writes one thread's consecutive elements, with no check of bounds."""
    address = as_address(dst)
    value = as_value(vector, address.buffer.dtype)
    if value.type.container != "vector":
        raise TypeError(f"store_vector writes a vector, not {value!r}")
    emit(f"vector.store {value.name}, {address.unchecked()} : {address.buffer.type}, {value.type}")


def prefetch(src: Address | Buffer) -> None:
    """Asks the shared cache to fetch one thread's element, which must be in bounds. It is only a hint."""
    address = as_address(src)
    emit(f"memref.prefetch {address.unchecked()}, read, locality<2>, data : {address.buffer.type}")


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
