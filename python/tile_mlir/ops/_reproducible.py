"""Float sums into rows that have the same bits for any order of their terms.

One pass finds the greatest magnitude that each element will get, and the next adds in fixed point at that scale. For
scattered scalars, each pass takes as long as a whole ordinary scatter. So there, the terms that are exact at the scale
of the greatest of all terms are added at that scale at once, and only the few others need the two passes.
"""

import math

import tile_mlir as T

from ._arrays import Strided, next_power_of_two
from ._scattering import Locate, Scatter, Way, scatter

FEWEST_TERMS = 1 << 16
"""All smaller calls share their kernels."""
LEAST_SPLIT_TERMS = 1 << 21
"""From here on, the split saves more than its launches cost."""
SUM_BITS, PRECISION = 62, 24
PEAK_TILE, FINISH_TILE = 8192, 1024


def finite_magnitudes(values: T.Value) -> T.Value:
    """As their bits, which rank as they do. Others give 0."""
    magnitudes = abs(values.astype(T.float32))
    return T.where(magnitudes < math.inf, magnitudes, 0.0).view(T.int32)


def load_bound(place: T.Address, like: T.Value, mask: T.Value | None = None) -> T.Value:
    return T.load(place, like.shape, mask=mask).view(T.float32)


def is_large(values: T.Value, peak: T.Value, terms: int) -> T.Value:
    """Whether each is finite, and a whole number of units for the bound `peak`."""
    magnitudes = abs(values.astype(T.float32))
    return (magnitudes >= peak * (terms * 2.0 ** (PRECISION + 1 - SUM_BITS))) & (magnitudes <= peak)


@T.kernel(threads=256)
def find_peak(values: T.Buffer, peak: T.Buffer) -> None:
    magnitudes = finite_magnitudes(T.load(values.at[T.block_id() * PEAK_TILE], PEAK_TILE))
    T.atomic_max(peak, T.reduce_max(magnitudes), memory_order="relaxed")


@T.kernel
def find_bounds(index: T.Buffer, values: T.Buffer, bounds: T.Buffer, *, way: Way) -> None:
    scatter(way, index, values, bounds, "max", lambda tile, _: (finite_magnitudes(tile), None))


@T.kernel
def add_large_and_bound_others(
    index: T.Buffer, values: T.Buffer, bounds: T.Buffer, large: T.Buffer, peak: T.Buffer, *, way: Way, terms: int
) -> None:
    most = peak[0].view(T.float32)

    def make_terms(tile: T.Value, locate: Locate) -> tuple[T.Value, T.Value]:
        is_exact, magnitudes = is_large(tile, most, terms), finite_magnitudes(tile)
        T.atomic_max(locate(bounds), magnitudes, mask=~is_exact & (magnitudes != 0), memory_order="relaxed")
        return T.to_fixed(tile, most, terms=terms)[0], is_exact

    scatter(way, index, values, large, "sum", make_terms)


@T.kernel
def add_within_bounds(
    index: T.Buffer,
    values: T.Buffer,
    bounds: T.Buffer,
    sums: T.Buffer,
    flags: T.Buffer,
    peak: T.Buffer,
    *,
    way: Way,
    terms: int,
    is_split: bool,
) -> None:
    most = peak[0].view(T.float32)

    def make_terms(tile: T.Value, locate: Locate) -> tuple[T.Value, T.Value | None]:
        is_left = ~is_large(tile, most, terms) & (tile != 0) if is_split else None
        fixed, special = T.to_fixed(tile, load_bound(locate(bounds), tile, is_left), terms=terms)
        is_special = special != 0 if is_left is None else is_left & (special != 0)
        T.atomic_or(locate(flags), special, mask=is_special, memory_order="relaxed")
        return fixed, is_left

    scatter(way, index, values, sums, "sum", make_terms)


@T.kernel(threads=256)
def add_totals(
    out: T.Buffer,
    bounds: T.Buffer,
    sums: T.Buffer,
    flags: T.Buffer,
    large: T.Buffer,
    peak: T.Buffer,
    *,
    terms: int,
    is_split: bool,
) -> None:
    """All but `out` are flat."""
    first = T.block_id() * FINISH_TILE
    fixed, special = T.load(sums.at[first], FINISH_TILE), T.load(flags.at[first], FINISH_TILE)
    total = T.from_fixed(fixed, special, load_bound(bounds.at[first], fixed), terms=terms, dtype=T.float64)
    if is_split:
        exact = T.load(large.at[first], FINISH_TILE)
        total += T.from_fixed(exact, 0, peak[0].view(T.float32), terms=terms, dtype=T.float64)
    flat = first + T.iota(FINISH_TILE)
    place = out.at[first] if out.ndim == 1 else out.at[flat // out.shape[1], flat % out.shape[1]]
    new = (T.load(place, FINISH_TILE).astype(T.float64) + total).astype(T.float32).astype(out.dtype)
    # Chips differ in the NaN that their arithmetic gives.
    T.store(place, T.where(T.isnan(new), math.nan, new), mask=total != 0)


def add_reproducibly(out: Strided, index: Strided, values: Strided) -> None:
    passes = Scatter(index, values, out.shape[0])
    terms = max(next_power_of_two(values.shape[0]), FEWEST_TERMS)
    is_split = values.ndim == 1 and values.size >= LEAST_SPLIT_TERMS
    bounds, sums, flags = (out.zeros(out.shape, each) for each in (T.int32, T.int64, T.int32))
    totals = [each.reshape((out.size,)) for each in (bounds, sums, flags)]
    if is_split:
        large, peak = out.zeros(out.shape, T.int64), out.zeros((1,), T.int32)
        find_peak.launch(values.argument, peak.argument, grid=T.ceildiv(values.size, PEAK_TILE))
        passes.launch(add_large_and_bound_others, bounds, large, peak, terms=terms)
    else:
        large, peak = out.empty((1,), T.int64), out.empty((1,), T.int32)
        passes.launch(find_bounds, bounds)
    passes.launch(add_within_bounds, bounds, sums, flags, peak, terms=terms, is_split=is_split)
    arrays = (each.argument for each in (out.view((out.size,)) or out, *totals, large, peak))
    add_totals.launch(*arrays, grid=T.ceildiv(out.size, FINISH_TILE), terms=terms, is_split=is_split)
