"""Where a thread is, and its votes, shuffles and barriers. Bit i of a `mask` names lane i, on every chip."""

from dataclasses import dataclass

from ._bounds import Bounds
from ._linear import LinearForm
from ._trace import clauses, emit, integer
from ._types import Type, bool_, index, int32, uint64
from ._values import Operand, Value, as_index, as_scalar, as_value, make, normal_axis

# The largest that any chip allows.
MOST_THREADS, MOST_BLOCKS, MOST_LANES = 1024, (1 << 31) - 1, 64


@dataclass(frozen=True)
class Coordinate:
    op: str
    bounds: Bounds

    def __call__(self, dim: int = 0) -> Value:
        """Along x, y or z for a `dim` of 0, 1 or 2."""
        text = f"gpu.{self.op} {'xyz'[normal_axis(dim, 3)]}"
        coordinate = make(text, Type(index))._within(self.bounds)
        coordinate.form = LinearForm(0, {text: 1})  # Every call gives the same unknown.
        return coordinate


thread_id = Coordinate("thread_id", Bounds(0, MOST_THREADS - 1))
block_id = Coordinate("block_id", Bounds(0, MOST_BLOCKS - 1))
block_dim = Coordinate("block_dim", Bounds(1, MOST_THREADS))
grid_dim = Coordinate("grid_dim", Bounds(1, MOST_BLOCKS))


def lane_id() -> Value:
    return make("gpu.lane_id", Type(index))._within(Bounds(0, MOST_LANES - 1))


def warp_size() -> Value:
    return make("gpu.subgroup_size : index", Type(index))._within(Bounds(1, MOST_LANES))


def spell_lanes(mask: Operand | None) -> str:
    if mask is None:
        return ""
    if isinstance(mask, Value) and mask.dtype.bits < MOST_LANES:
        raise TypeError(f"a mask has a bit for each of {MOST_LANES} lanes, unlike {mask.dtype}; convert it to uint64")
    return clauses(mask=as_scalar(mask, uint64).name)


@dataclass(frozen=True)
class Vote:
    op: str
    result: Type

    def __call__(self, predicate: Operand, *, mask: Operand | None = None) -> Value:
        return make(f"tile.{self.op} {as_scalar(predicate, bool_).name}{spell_lanes(mask)}", self.result)


any_sync, all_sync, uni_sync = (Vote(f"vote {kind}", Type(bool_)) for kind in ("any", "all", "uniform"))
ballot = Vote("ballot", Type(uint64))


@dataclass(frozen=True)
class Match:
    kind: str

    def __call__(self, value: Value, *, mask: Operand | None = None) -> Value:
        own = as_value(value)
        return make(f"tile.match {self.kind} {own.name}{spell_lanes(mask)} : {own.type}", Type(uint64))


match_any_sync, match_all_sync = Match("any"), Match("all")


def activemask() -> Value:
    return make("tile.active_mask", Type(uint64))


def elect(*, mask: Operand | None = None) -> Value:
    """True in the lowest lane."""
    return make(f"tile.elect{spell_lanes(mask)}", Type(bool_))


@dataclass(frozen=True)
class Shuffle:
    kind: str

    def __call__(
        self, value: Value, offset: Operand, *, width: int | None = None, mask: Operand | None = None
    ) -> Value:
        """Reads another lane's value, or the caller's own if that lane is absent or outside `width` or `mask`."""
        own = as_value(value)
        distance = as_index(offset).astype(int32) if isinstance(offset, Value) else as_value(offset, int32)
        options = clauses(width=integer(width)) + spell_lanes(mask)
        return make(f"tile.shuffle {self.kind} {own.name}, {distance.name}{options} : {own.type}", own.type)


shfl_sync, shfl_xor, shfl_up, shfl_down = map(Shuffle, ("idx", "xor", "up", "down"))


def sync_warp(*, mask: Operand | None = None) -> None:
    emit(f"tile.sync_warp{spell_lanes(mask)}")


def sync_threads() -> None:
    emit("gpu.barrier")


def syncthreads_count(predicate: Operand) -> Value:
    return make(f"tile.sync_count {as_scalar(predicate, bool_).name}", Type(int32))


def syncthreads_and(predicate: Operand) -> Value:
    return make(f"tile.sync_vote all {as_scalar(predicate, bool_).name}", Type(bool_))


def syncthreads_or(predicate: Operand) -> Value:
    return make(f"tile.sync_vote any {as_scalar(predicate, bool_).name}", Type(bool_))
