"""The problems in TileLang. Each function takes constants and returns a kernel. Atomics are relaxed by default."""

import tilelang.language as T


def chain(LENGTH, KIND, STEPS, THREADS):
    reduce = T.reduce_sum if KIND == "add" else T.reduce_max

    @T.prim_func
    def main(x: T.Tensor((LENGTH,), "float32"), out: T.Tensor((LENGTH,), "float32")):
        with T.Kernel(1, threads=THREADS):
            own = T.alloc_fragment((LENGTH,), "float32")
            value = T.alloc_fragment((LENGTH,), "float32")
            reduced = T.alloc_fragment((1,), "float32")
            T.copy(x, own)
            T.copy(own, value)
            for _ in T.serial(STEPS):
                reduce(value, reduced, dim=0)
                for i in T.Parallel(LENGTH):
                    value[i] = reduced[0] * (1 / 1024) + own[i]
            T.copy(value, out)

    return main


def total(LENGTH, TILE, BLOCKS, THREADS):
    @T.prim_func
    def main(x: T.Tensor((LENGTH,), "float32"), out: T.Tensor((1,), "float32")):
        with T.Kernel(BLOCKS, threads=THREADS) as block:
            terms = T.alloc_fragment((TILE,), "float32")
            partial = T.alloc_fragment((1,), "float32")
            T.copy(x[block * TILE], terms)
            T.reduce_sum(terms, partial, dim=0)
            if T.get_thread_binding() == 0:
                T.atomic_add(out[0], partial[0])

    return main


def row_max(LENGTH, WIDTH, TYPE, ROWS, BLOCKS, THREADS):
    padded = 1 << (WIDTH - 1).bit_length()

    @T.prim_func
    def main(x: T.Tensor((LENGTH, WIDTH), TYPE), out: T.Tensor((LENGTH,), TYPE)):
        with T.Kernel(BLOCKS, threads=THREADS) as block:
            values = T.alloc_fragment((ROWS, padded), TYPE)
            maxima = T.alloc_fragment((ROWS,), TYPE)
            for i, j in T.Parallel(ROWS, padded):
                values[i, j] = T.if_then_else(j < WIDTH, x[block * ROWS + i, j], -T.infinity(TYPE))
            T.reduce_max(values, maxima, dim=1, nan_propagate=True)
            T.copy(maxima, out[block * ROWS])

    return main


def column_sum(LENGTH, WIDTH, TYPE, SPAN, ROWS, COLUMNS, THREADS):
    @T.prim_func
    def main(x: T.Tensor((LENGTH, WIDTH), TYPE), out: T.Tensor((WIDTH,), "float32")):
        with T.Kernel(WIDTH // COLUMNS, LENGTH // SPAN, threads=THREADS) as (across, down):
            sums = T.alloc_fragment((ROWS, COLUMNS), "float32")
            totals = T.alloc_fragment((COLUMNS,), "float32")
            T.clear(sums)
            for step in T.serial(SPAN // ROWS):
                for i, j in T.Parallel(ROWS, COLUMNS):
                    sums[i, j] += T.cast(x[down * SPAN + step * ROWS + i, across * COLUMNS + j], "float32")
            T.reduce_sum(sums, totals, dim=0)
            T.atomic_add(out[across * COLUMNS], totals)

    return main


def softmax(LENGTH, WIDTH, TYPE, THREADS):
    @T.prim_func
    def main(x: T.Tensor((LENGTH, WIDTH), TYPE), out: T.Tensor((LENGTH, WIDTH), TYPE)):
        with T.Kernel(LENGTH, threads=THREADS) as row:
            values = T.alloc_fragment((WIDTH,), "float32")
            peak = T.alloc_fragment((1,), "float32")
            norm = T.alloc_fragment((1,), "float32")
            T.copy(x[row, :], values)
            T.reduce_max(values, peak, dim=0)
            for j in T.Parallel(WIDTH):
                values[j] = T.exp(values[j] - peak[0])
            T.reduce_sum(values, norm, dim=0)
            for j in T.Parallel(WIDTH):
                values[j] *= 1 / norm[0]
            T.copy(values, out[row, :])

    return main


def plain_rows(LENGTH, WIDTH, TYPE, KIND, SLOTS, ROWS, STAGED, BLOCKS, THREADS):
    atomic = T.atomic_add if KIND == "add" else T.atomic_max

    @T.prim_func
    def main(
        x: T.Tensor((LENGTH, WIDTH), TYPE), keys: T.Tensor((LENGTH,), "int32"), out: T.Tensor((SLOTS, WIDTH), TYPE)
    ):
        with T.Kernel(BLOCKS, threads=THREADS) as block:
            if STAGED:  # the copy's wide loads then decide which thread has which element
                values = T.alloc_fragment((ROWS, WIDTH), TYPE)
                T.copy(x[block * ROWS, 0], values)
                for i, j in T.Parallel(ROWS, WIDTH):
                    atomic(out[keys[block * ROWS + i], j], values[i, j])
            else:
                for i, j in T.Parallel(ROWS, WIDTH):
                    atomic(out[keys[block * ROWS + i], j], x[block * ROWS + i, j])

    return main


def plain_keys(LENGTH, TYPE, SLOTS, TILE, BLOCKS, THREADS):
    @T.prim_func
    def main(x: T.Tensor((LENGTH,), TYPE), keys: T.Tensor((LENGTH,), "int32"), out: T.Tensor((SLOTS,), TYPE)):
        with T.Kernel(BLOCKS, threads=THREADS) as block:
            for i in T.Parallel(TILE):
                T.atomic_add(out[keys[block * TILE + i]], x[block * TILE + i])

    return main


def histogram(LENGTH, SLOTS, TILE, BLOCKS, THREADS):
    """TileLang exposes shared memory, so its users count there by hand."""

    @T.prim_func
    def main(keys: T.Tensor((LENGTH,), "int32"), out: T.Tensor((SLOTS,), "int32")):
        with T.Kernel(BLOCKS, threads=THREADS) as block:
            counts = T.alloc_shared((SLOTS,), "int32")
            bins = T.alloc_fragment((TILE,), "int32")
            T.clear(counts)
            T.sync_threads()
            for step in T.serial(LENGTH // TILE // BLOCKS):
                T.copy(keys[(step * BLOCKS + block) * TILE], bins)
                for i in T.Parallel(TILE):
                    T.atomic_add(counts[bins[i]], 1)
            T.sync_threads()
            for i in T.Parallel(SLOTS):
                T.atomic_add(out[i], counts[i])

    return main
