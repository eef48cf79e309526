"""The problems in Triton. Sizes are constants, so only a padded row needs a mask."""

import triton
import triton.language as tl


@triton.jit
def chain(
    x, out, LENGTH: tl.constexpr, KIND: tl.constexpr, STEPS: tl.constexpr, GROUPS: tl.constexpr, UNROLL: tl.constexpr
):
    lanes = tl.arange(0, LENGTH)
    own = tl.load(x + lanes)
    value = own
    for _ in tl.range(STEPS, loop_unroll_factor=UNROLL):
        terms = value
        if GROUPS > 1:
            grouped = tl.reshape(value, (GROUPS, LENGTH // GROUPS))
            terms = tl.sum(grouped, 1) if KIND == "add" else tl.max(grouped, 1)
        value = (tl.sum(terms) if KIND == "add" else tl.max(terms)) * (1 / 1024) + own
    tl.store(out + lanes, value)


@triton.jit
def total(x, out, TILE: tl.constexpr):
    terms = tl.load(x + tl.program_id(0) * TILE + tl.arange(0, TILE))
    tl.atomic_add(out, tl.sum(terms), sem="relaxed")


@triton.jit
def argmax(x, out, peaks, places, count, TILE: tl.constexpr, SPAN: tl.constexpr, BLOCKS: tl.constexpr):
    block = tl.program_id(0)
    start = block * SPAN
    best = tl.full((TILE,), float("-inf"), tl.float32)
    best_step = tl.zeros((TILE,), tl.int32)
    for step in range(0, SPAN, TILE):
        values = tl.load(x + start + step + tl.arange(0, TILE))
        best_step = tl.where(values > best, step, best_step)
        best = tl.maximum(values, best)
    peak = tl.max(best)
    tl.store(peaks + block, peak)
    tl.store(places + block, start + tl.min(tl.where(best == peak, best_step + tl.arange(0, TILE), SPAN)))
    tl.debug_barrier()
    if tl.atomic_add(count, 1, sem="acq_rel") == BLOCKS - 1:
        tl.store(out, tl.load(places + tl.argmax(tl.load(peaks + tl.arange(0, BLOCKS)), 0)))


@triton.jit
def maximum_with_nan(a, b):
    return tl.maximum(a, b, propagate_nan=tl.PropagateNan.ALL)


@triton.jit
def row_max(x, out, WIDTH: tl.constexpr, ROWS: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    columns = tl.arange(0, triton.next_power_of_2(WIDTH))[None, :]
    values = tl.load(x + rows[:, None] * WIDTH + columns, columns < WIDTH, float("-inf"))
    tl.store(out + rows, tl.reduce(values, 1, maximum_with_nan))


@triton.jit
def column_sum(x, out, WIDTH: tl.constexpr, SPAN: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    rows = tl.program_id(1) * SPAN + tl.arange(0, ROWS)
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for step in range(0, SPAN, ROWS):
        sums += tl.load(x + (rows + step)[:, None] * WIDTH + columns[None, :])
    tl.atomic_add(out + columns, tl.sum(sums, 0), sem="relaxed")


@triton.jit
def softmax(x, out, WIDTH: tl.constexpr):
    places = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    values = tl.load(x + places).to(tl.float32)
    powers = tl.exp(values - tl.max(values))
    tl.store(out + places, powers * (1 / tl.sum(powers)))


@triton.jit
def compact(x, out, count, TILE: tl.constexpr):
    values = tl.load(x + tl.program_id(0) * TILE + tl.arange(0, TILE))
    odd = values & 1
    start = tl.atomic_add(count, tl.sum(odd), sem="relaxed")
    tl.store(out + start + tl.cumsum(odd) - odd, values, odd != 0)


@triton.jit
def top_k(x, out, places, WIDTH: tl.constexpr, K: tl.constexpr, KIND: tl.constexpr, ROWS: tl.constexpr):
    """`tl.topk` and `tl.sort` give no indices, so each value's bits are joined to its index. NaNs get no care."""
    BITS: tl.constexpr = x.dtype.element_ty.primitive_bitwidth
    Half: tl.constexpr = tl.uint16 if BITS == 16 else tl.uint32
    Key: tl.constexpr = tl.uint32 if BITS == 16 else tl.uint64
    SIGN: tl.constexpr = 1 << (BITS - 1)
    ONES: tl.constexpr = (1 << BITS) - 1
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.arange(0, triton.next_power_of_2(WIDTH))[None, :]
    bits = tl.load(x + rows * WIDTH + columns, columns < WIDTH).to(Half, bitcast=True)

    # The greatest key is the best element.
    FLIP: tl.constexpr = 0 if KIND == "max" else ONES
    order = bits ^ tl.where(bits >= SIGN, ONES ^ FLIP, SIGN ^ FLIP).to(Half)
    keys = tl.where(columns < WIDTH, order.to(Key) << BITS | (WIDTH - 1 - columns).to(Key), 0)
    keys = tl.sort(keys, descending=True) if K == WIDTH else tl.topk(keys, triton.next_power_of_2(K))
    order = (keys >> BITS).to(Half) ^ FLIP
    bits = order ^ tl.where(order >= SIGN, SIGN, ONES).to(Half)

    ranks = tl.arange(0, triton.next_power_of_2(K))[None, :]
    tl.store(out + rows * K + ranks, bits.to(x.dtype.element_ty, bitcast=True), ranks < K)
    tl.store(places + rows * K + ranks, WIDTH - 1 - keys.to(Half).to(tl.int32), ranks < K)


@triton.jit
def plain_rows(x, keys, out, WIDTH: tl.constexpr, KIND: tl.constexpr, ROWS: tl.constexpr, EVICT: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    columns = tl.arange(0, WIDTH)[None, :]
    values = tl.load(x + rows[:, None] * WIDTH + columns, eviction_policy=EVICT)
    places = out + tl.load(keys + rows)[:, None] * WIDTH + columns
    if KIND == "add":
        tl.atomic_add(places, values, sem="relaxed")
    else:
        tl.atomic_max(places, values, sem="relaxed")


@triton.jit
def plain_keys(x, keys, out, TILE: tl.constexpr, EVICT: tl.constexpr):
    places = tl.program_id(0) * TILE + tl.arange(0, TILE)
    slots = tl.load(keys + places, eviction_policy=EVICT)
    tl.atomic_add(out + slots, tl.load(x + places, eviction_policy=EVICT), sem="relaxed")


@triton.jit
def histogram(keys, out, TILE: tl.constexpr):
    tl.atomic_add(out + tl.load(keys + tl.program_id(0) * TILE + tl.arange(0, TILE)), 1, sem="relaxed")


@triton.jit
def add_one_array(out, a, n, TILE: tl.constexpr):
    lanes = tl.arange(0, TILE)
    tl.store(out + lanes, tl.load(a + lanes) + n)


@triton.jit
def add_five_arrays(out, a, b, c, d, e, TILE: tl.constexpr):
    i = tl.arange(0, TILE)
    tl.store(out + i, tl.load(a + i) + tl.load(b + i) + tl.load(c + i) + tl.load(d + i) + tl.load(e + i))
