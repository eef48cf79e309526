"""The problems in Triton. Every size is a constant, so only a ragged edge needs a mask."""

import triton
import triton.language as tl
from triton.language import constexpr


@triton.jit
def stretch(start, TILE: constexpr, LENGTH: constexpr):
    """The indices from `start`, a multiple of TILE, and which of them are under LENGTH."""
    places = start + tl.arange(0, TILE)
    inside = tl.full((TILE,), 1, tl.int1) if LENGTH % TILE == 0 else places < LENGTH
    return places, inside


@triton.jit
def own_stretch(TILE: constexpr, LENGTH: constexpr):
    return stretch(tl.program_id(0) * TILE, TILE, LENGTH)


@triton.jit
def whole(LENGTH: constexpr):
    return stretch(0, triton.next_power_of_2(LENGTH), LENGTH)


@triton.jit
def own_rows(LENGTH: constexpr, WIDTH: constexpr, ROWS: constexpr):
    """The offsets of the block's rows, and their mask."""
    rows, has_row = own_stretch(ROWS, LENGTH)
    columns, has_column = whole(WIDTH)
    return rows[:, None] * WIDTH + columns[None, :], has_row[:, None] & has_column[None, :]


@triton.jit
def store_for_rows(out, values, LENGTH: constexpr, ROWS: constexpr):
    rows, inside = own_stretch(ROWS, LENGTH)
    tl.store(out + rows, values, inside)


@triton.jit
def chain(x, out, LENGTH: constexpr, KIND: constexpr, STEPS: constexpr, GROUPS: constexpr, UNROLL: constexpr):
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
def copy(x, out, LENGTH: constexpr, TILE: constexpr):
    places, inside = own_stretch(TILE, LENGTH)
    tl.store(out + places, tl.load(x + places, inside), inside)


@triton.jit
def gelu(x, out, LENGTH: constexpr, TILE: constexpr):
    places, inside = own_stretch(TILE, LENGTH)
    values = tl.load(x + places, inside).to(tl.float32)
    tl.store(out + places, values * (0.5 + 0.5 * tl.erf(values * 0.5**0.5)), inside)


@triton.jit
def total(x, out, LENGTH: constexpr, TILE: constexpr):
    places, inside = own_stretch(TILE, LENGTH)
    tl.atomic_add(out, tl.sum(tl.load(x + places, inside, 0)), sem="relaxed")


@triton.jit
def argmax(x, out, peaks, places, count, TILE: constexpr, SPAN: constexpr, BLOCKS: constexpr):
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
def row_max(x, out, LENGTH: constexpr, WIDTH: constexpr, ROWS: constexpr):
    places, inside = own_rows(LENGTH, WIDTH, ROWS)
    if x.dtype.element_ty.is_int():
        maxima = tl.max(tl.load(x + places, inside, x.dtype.element_ty.get_int_min_value()), 1)
    else:
        values = tl.load(x + places, inside, float("-inf"))
        # Triton has no maximum of bf16.
        maxima = tl.reduce(values.to(tl.float32) if values.dtype.is_bf16() else values, 1, maximum_with_nan)
    store_for_rows(out, maxima, LENGTH, ROWS)


@triton.jit
def row_sum(x, out, LENGTH: constexpr, WIDTH: constexpr, ROWS: constexpr):
    places, inside = own_rows(LENGTH, WIDTH, ROWS)
    store_for_rows(out, tl.sum(tl.load(x + places, inside, 0).to(out.dtype.element_ty), 1), LENGTH, ROWS)


@triton.jit
def row_argmax(x, out, LENGTH: constexpr, WIDTH: constexpr, ROWS: constexpr):
    places, inside = own_rows(LENGTH, WIDTH, ROWS)
    store_for_rows(out, tl.argmax(tl.load(x + places, inside, float("-inf")), 1), LENGTH, ROWS)


@triton.jit
def softmax(x, out, LENGTH: constexpr, WIDTH: constexpr, ROWS: constexpr):
    places, inside = own_rows(LENGTH, WIDTH, ROWS)
    values = tl.load(x + places, inside, float("-inf")).to(tl.float32)
    powers = tl.exp(values - tl.max(values, 1)[:, None])
    tl.store(out + places, powers * (1 / tl.sum(powers, 1))[:, None], inside)


@triton.jit
def over_root_mean_square(values, WIDTH: constexpr, EPSILON: constexpr):
    return values * tl.rsqrt(tl.sum(values * values, 1) * (1 / WIDTH) + EPSILON)[:, None]


@triton.jit
def load_row(vector, WIDTH: constexpr):
    columns, inside = whole(WIDTH)
    return tl.load(vector + columns[None, :], inside[None, :]).to(tl.float32)


@triton.jit
def rms_norm(x, weight, out, LENGTH: constexpr, WIDTH: constexpr, ROWS: constexpr, EPSILON: constexpr):
    places, inside = own_rows(LENGTH, WIDTH, ROWS)
    normal = over_root_mean_square(tl.load(x + places, inside, 0).to(tl.float32), WIDTH, EPSILON)
    tl.store(out + places, normal * load_row(weight, WIDTH), inside)


@triton.jit
def layer_norm(x, weight, bias, out, LENGTH: constexpr, WIDTH: constexpr, ROWS: constexpr, EPSILON: constexpr):
    places, inside = own_rows(LENGTH, WIDTH, ROWS)
    values = tl.load(x + places, inside, 0).to(tl.float32)
    deviations = tl.where(whole(WIDTH)[1][None, :], values - tl.sum(values, 1)[:, None] * (1 / WIDTH), 0)
    normal = over_root_mean_square(deviations, WIDTH, EPSILON)
    tl.store(out + places, normal * load_row(weight, WIDTH) + load_row(bias, WIDTH), inside)


@triton.jit
def welford(size, mean, squares, other_size, other_mean, other_squares):
    """Unlike ours, it meets the padding, whose groups are empty."""
    joint, gap = size + other_size, other_mean - mean
    pull = gap * (other_size / tl.maximum(joint, 1))
    return joint, mean + pull, squares + other_squares + gap * pull * size


@triton.jit
def variance(x, out, LENGTH: constexpr, WIDTH: constexpr, ROWS: constexpr):
    places, inside = own_rows(LENGTH, WIDTH, ROWS)
    values = tl.load(x + places, inside, 0).to(tl.float32)
    sizes = tl.broadcast_to(whole(WIDTH)[1][None, :], values.shape).to(tl.float32)
    store_for_rows(out, tl.reduce((sizes, values, tl.zeros_like(values)), 1, welford)[2] * (1 / WIDTH), LENGTH, ROWS)


@triton.jit
def add_scaled(shift, factor, other_shift, other_factor):
    joint = tl.maximum(shift, other_shift)
    return joint, tl.exp(shift - joint) * factor + tl.exp(other_shift - joint) * other_factor


@triton.jit
def log_sum_exp(x, out, LENGTH: constexpr, WIDTH: constexpr, ROWS: constexpr):
    places, inside = own_rows(LENGTH, WIDTH, ROWS)
    # Two infinite pads would give NaN.
    values = tl.load(x + places, inside, -60000.0).to(tl.float32)
    shift, factor = tl.reduce((values, tl.zeros_like(values) + 1), 1, add_scaled)
    store_for_rows(out, shift + tl.log(factor), LENGTH, ROWS)


@triton.jit
def row_cumsum(x, out, LENGTH: constexpr, WIDTH: constexpr, ROWS: constexpr):
    places, inside = own_rows(LENGTH, WIDTH, ROWS)
    tl.store(out + places, tl.cumsum(tl.load(x + places, inside), 1), inside)


@triton.jit
def then(decay, state, next_decay, next_input):
    return decay * next_decay, state * next_decay + next_input


@triton.jit
def recurrence(x, decay, out, LENGTH: constexpr, WIDTH: constexpr, ROWS: constexpr):
    places, inside = own_rows(LENGTH, WIDTH, ROWS)
    steps = tl.load(decay + places, inside), tl.load(x + places, inside)
    tl.store(out + places, tl.associative_scan(steps, 1, then)[1], inside)


@triton.jit
def long_row_sum(x, out, WIDTH: constexpr, TILE: constexpr):
    sums = tl.zeros((TILE,), out.dtype.element_ty)
    for start in range(0, WIDTH, TILE):
        places, inside = stretch(start, TILE, WIDTH)
        sums += tl.load(x + tl.program_id(0) * WIDTH + places, inside, 0)
    tl.store(out + tl.program_id(0), tl.sum(sums))


@triton.jit
def floats_of_row(x, start, WIDTH: constexpr, TILE: constexpr, EVICT: constexpr):
    places, inside = stretch(start, TILE, WIDTH)
    return tl.load(x + tl.program_id(0) * WIDTH + places, inside, float("-inf"), eviction_policy=EVICT).to(tl.float32)


@triton.jit
def long_row_argmax(x, out, WIDTH: constexpr, TILE: constexpr):
    best, starts = tl.full((TILE,), float("-inf"), tl.float32), tl.zeros((TILE,), tl.int32)
    for start in range(0, WIDTH, TILE):
        values = floats_of_row(x, start, WIDTH, TILE, "")
        best, starts = tl.maximum(values, best), tl.where(values > best, start, starts)
    tl.store(out + tl.program_id(0), tl.min(tl.where(best == tl.max(best), starts + tl.arange(0, TILE), WIDTH)))


@triton.jit
def log_sum_exp_of_row(x, WIDTH: constexpr, TILE: constexpr, EVICT: constexpr):
    shift, factor = float("-inf"), 0.0
    for start in range(0, WIDTH, TILE):
        values = floats_of_row(x, start, WIDTH, TILE, EVICT)
        peak = tl.maximum(shift, tl.max(values))
        shift, factor = peak, tl.exp(shift - peak) * factor + tl.sum(tl.exp(values - peak))
    return shift + tl.log(factor)


@triton.jit
def softmax_of_row(x, out, WIDTH: constexpr, TILE: constexpr, FIRST_EVICT: constexpr, LAST_EVICT: constexpr):
    shift = log_sum_exp_of_row(x, WIDTH, TILE, FIRST_EVICT)
    for step in range((WIDTH - 1) // TILE, -1, -1):
        shares = tl.exp(floats_of_row(x, step * TILE, WIDTH, TILE, LAST_EVICT) - shift)
        places, inside = stretch(step * TILE, TILE, WIDTH)
        tl.store(out + tl.program_id(0) * WIDTH + places, shares, inside, eviction_policy=LAST_EVICT)


@triton.jit
def long_softmax(x, out, WIDTH: constexpr, TILE: constexpr):
    softmax_of_row(x, out, WIDTH, TILE, "", "")


@triton.jit
def hinted_softmax(x, out, WIDTH: constexpr, TILE: constexpr):
    softmax_of_row(x, out, WIDTH, TILE, "evict_last", "evict_first")


@triton.jit
def long_cross_entropy(x, keys, out, WIDTH: constexpr, TILE: constexpr):
    row = tl.program_id(0)
    tl.store(out + row, log_sum_exp_of_row(x, WIDTH, TILE, "") - tl.load(x + row * WIDTH + tl.load(keys + row)))


@triton.jit
def column_sum(x, out, LENGTH: constexpr, WIDTH: constexpr, SPAN: constexpr, ROWS: constexpr, COLUMNS: constexpr):
    columns, has_column = own_stretch(COLUMNS, WIDTH)
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for step in range(0, SPAN, ROWS):
        rows = tl.program_id(1) * SPAN + step + tl.arange(0, ROWS)[:, None]
        inside = has_column[None, :] if LENGTH % SPAN == 0 else (rows < LENGTH) & has_column[None, :]
        sums += tl.load(x + rows * WIDTH + columns[None, :], inside, 0)
    tl.atomic_add(out + columns, tl.sum(sums, 0), has_column, sem="relaxed")


@triton.jit
def own_matrices(
    top, LENGTH: constexpr, HEIGHT: constexpr, WIDTH: constexpr, BATCHES: constexpr, ROWS: constexpr, COLUMNS: constexpr
):
    """The offsets of the block's columns of its matrices, for some rows from `top`, and their mask."""
    batches, has_batch = own_stretch(BATCHES, LENGTH)
    rows, has_row = stretch(top, ROWS, HEIGHT)
    columns, has_column = stretch(tl.program_id(1) * COLUMNS, COLUMNS, WIDTH)
    places = (batches[:, None, None] * HEIGHT + rows[None, :, None]) * WIDTH + columns[None, None, :]
    return places, has_batch[:, None, None] & has_row[None, :, None] & has_column[None, None, :]


@triton.jit
def middle_sum(
    x,
    out,
    LENGTH: constexpr,
    HEIGHT: constexpr,
    WIDTH: constexpr,
    BATCHES: constexpr,
    ROWS: constexpr,
    COLUMNS: constexpr,
):
    sums = tl.zeros((BATCHES, ROWS, COLUMNS), tl.float32)
    for top in range(0, HEIGHT, ROWS):
        places, inside = own_matrices(top, LENGTH, HEIGHT, WIDTH, BATCHES, ROWS, COLUMNS)
        sums += tl.load(x + places, inside, 0)
    totals, has_total = own_matrices(0, LENGTH, 1, WIDTH, BATCHES, 1, COLUMNS)
    tl.store(out + totals, tl.sum(sums, 1, keep_dims=True), has_total)


@triton.jit
def middle_cumsum(
    x, out, LENGTH: constexpr, HEIGHT: constexpr, WIDTH: constexpr, BATCHES: constexpr, COLUMNS: constexpr
):
    places, inside = own_matrices(0, LENGTH, HEIGHT, WIDTH, BATCHES, triton.next_power_of_2(HEIGHT), COLUMNS)
    tl.store(out + places, tl.cumsum(tl.load(x + places, inside), 1), inside)


@triton.jit
def compact(x, out, count, TILE: constexpr):
    values = tl.load(x + tl.program_id(0) * TILE + tl.arange(0, TILE))
    odd = values & 1
    start = tl.atomic_add(count, tl.sum(odd), sem="relaxed")
    tl.store(out + start + tl.cumsum(odd) - odd, values, odd != 0)


@triton.jit
def top_k(x, out, places, WIDTH: constexpr, K: constexpr, KIND: constexpr, ROWS: constexpr):
    """`tl.topk` and `tl.sort` give no indices, so each value's bits are joined to its index. NaNs get no care."""
    BITS: constexpr = x.dtype.element_ty.primitive_bitwidth
    Half: constexpr = tl.uint16 if BITS == 16 else tl.uint32
    Key: constexpr = tl.uint32 if BITS == 16 else tl.uint64
    SIGN: constexpr = 1 << (BITS - 1)
    ONES: constexpr = (1 << BITS) - 1
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.arange(0, triton.next_power_of_2(WIDTH))[None, :]
    bits = tl.load(x + rows * WIDTH + columns, columns < WIDTH).to(Half, bitcast=True)

    # The greatest key is the best element.
    FLIP: constexpr = 0 if KIND == "max" else ONES
    order = bits ^ tl.where(bits >= SIGN, ONES ^ FLIP, SIGN ^ FLIP).to(Half)
    keys = tl.where(columns < WIDTH, order.to(Key) << BITS | (WIDTH - 1 - columns).to(Key), 0)
    keys = tl.sort(keys, descending=True) if K == WIDTH else tl.topk(keys, triton.next_power_of_2(K))
    order = (keys >> BITS).to(Half) ^ FLIP
    bits = order ^ tl.where(order >= SIGN, SIGN, ONES).to(Half)

    ranks = tl.arange(0, triton.next_power_of_2(K))[None, :]
    tl.store(out + rows * K + ranks, bits.to(x.dtype.element_ty, bitcast=True), ranks < K)
    tl.store(places + rows * K + ranks, WIDTH - 1 - keys.to(Half).to(tl.int32), ranks < K)


@triton.jit
def combine(places, values, inside, KIND: constexpr):
    if KIND == "add":
        tl.atomic_add(places, values, inside, sem="relaxed")
    else:
        tl.atomic_max(places, values, inside, sem="relaxed")


@triton.jit
def plain_rows(
    x,
    keys,
    out,
    LENGTH: constexpr,
    WIDTH: constexpr,
    KIND: constexpr,
    ROWS: constexpr,
    COLUMNS: constexpr,
    EVICT: constexpr,
):
    rows, has_row = own_stretch(ROWS, LENGTH)
    columns, has_column = stretch(tl.program_id(1) * COLUMNS if COLUMNS < WIDTH else 0, COLUMNS, WIDTH)
    inside = has_row[:, None] & has_column[None, :]
    values = tl.load(x + rows[:, None] * WIDTH + columns[None, :], inside, eviction_policy=EVICT)
    combine(out + tl.load(keys + rows, has_row)[:, None] * WIDTH + columns[None, :], values, inside, KIND)


@triton.jit
def plain_keys(x, keys, out, LENGTH: constexpr, KIND: constexpr, TILE: constexpr, EVICT: constexpr):
    places, inside = own_stretch(TILE, LENGTH)
    slots = tl.load(keys + places, inside, eviction_policy=EVICT)
    combine(out + slots, tl.load(x + places, inside, eviction_policy=EVICT), inside, KIND)


@triton.jit
def histogram(keys, out, LENGTH: constexpr, TILE: constexpr):
    places, inside = own_stretch(TILE, LENGTH)
    tl.atomic_add(out + tl.load(keys + places, inside), 1, inside, sem="relaxed")


@triton.jit
def builtin_histogram(keys, out, LENGTH: constexpr, SLOTS: constexpr, TILE: constexpr, BLOCKS: constexpr):
    bins, has_bin = whole(SLOTS)
    counts = tl.zeros_like(bins)
    for start in range(tl.program_id(0) * TILE, LENGTH, BLOCKS * TILE):
        places, inside = stretch(start, TILE, LENGTH)
        counts += tl.histogram(tl.load(keys + places, inside), triton.next_power_of_2(SLOTS), inside)
    tl.atomic_add(out + bins, counts, has_bin, sem="relaxed")


@triton.jit
def tickets(keys, out, count, LENGTH: constexpr, TILE: constexpr):
    places, inside = own_stretch(TILE, LENGTH)
    tl.store(out + places, tl.atomic_add(count + tl.load(keys + places, inside), 1, inside, sem="relaxed"), inside)


@triton.jit
def add_one_array(out, a, n, TILE: constexpr):
    lanes = tl.arange(0, TILE)
    tl.store(out + lanes, tl.load(a + lanes) + n)


@triton.jit
def add_five_arrays(out, a, b, c, d, e, TILE: constexpr):
    i = tl.arange(0, TILE)
    tl.store(out + i, tl.load(a + i) + tl.load(b + i) + tl.load(c + i) + tl.load(d + i) + tl.load(e + i))
