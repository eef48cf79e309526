# RUN: %python %s %{device}
"""Buffers past the static limit: every launch supplies their memory, and the CPU device still guards each."""

import json
import subprocess

import numpy as np
from Inputs.runs import ON_GPU, failure, kernel, main, run

SHARED = "#gpu.address_space<workgroup>"
WAYS = [[]] if ON_GPU else [["--check-races"], ["--optimize"]]
THREADS = 64
RANK = np.arange(THREADS)
OUT = f"memref<{THREADS}xi32>"


def words(count):
    return f"memref<{count}xi32, {SHARED}>"


def signature(source, chip="sm_90"):
    command = ["tile-compile", "-", f"--target={chip}", "--emit=signatures"]
    (only,) = json.loads(subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout)
    return only["static_workgroup_bytes"], only["dynamic_workgroup_bytes"], only["own_dynamic_memory"]


def write_end(name, count, term):
    """Thread t writes t + term to the t-th word from the end."""
    return f"""%{name}.last = arith.constant {count - 1} : index
        %{name}.at = arith.subi %{name}.last, %tid : index
        %{name}.v = arith.addi %t, %c{term} : i32
        memref.store %{name}.v, %{name}[%{name}.at] : {words(count)}
        """


def read_end(name, count):
    """Thread t adds what thread 63 - t wrote to its result."""
    return f"""%{name}.first = arith.constant {count - THREADS} : index
        %{name}.from = arith.addi %{name}.first, %tid : index
        %{name}.got = memref.load %{name}[%{name}.from] : {words(count)}
        %{name}.old = memref.atomic_rmw addi %{name}.got, %out[%tid] : (i32, {OUT}) -> i32
        """


def check(source, wanted, *flags, chip="sm_90"):
    for way in WAYS:
        (got,) = run(source, np.zeros(THREADS, np.int32), block=THREADS, chip=chip, flags=[*way, *flags])
        assert got.tolist() == wanted.tolist(), way


def test_every_kind_of_buffer_goes_past_the_static_limit():
    count = 15_000
    use = write_end("a", count, 1) + "gpu.barrier\n" + read_end("a", count)
    alloc = f"%a = memref.alloc() : {words(count)}\n"
    parameters = f"%out: {OUT}, %tid: index, %t: i32, %c1: i32"
    callee = f"func.func private @f({parameters}) attributes {{no_inline}} {{ {alloc}{use} return }}"
    for body, attributions, functions in (
        (alloc + use, "", ""),
        (use, f"workgroup(%a: {words(count)})", ""),
        (
            f"%a = memref.get_global @g : {words(count)}\n{use}",
            "",
            f"memref.global @g : {words(count)} = uninitialized",
        ),
        (f"func.call @f(%out, %tid, %t, %c1) : ({OUT}, index, i32, i32) -> ()", "", callee),
    ):
        source = kernel(f"%out: {OUT}", body, attributions, functions)
        assert signature(source) == (0, 4 * count, False)
        assert signature(source, "gfx942") == (4 * count, 0, False)
        check(source, RANK[::-1] + 1)


def test_the_kernels_own_dynamic_memory_follows():
    count = 15_000
    body = f"""%bytes = gpu.dynamic_shared_memory : memref<?xi8, {SHARED}>
        %own = memref.view %bytes[%zero][] : memref<?xi8, {SHARED}> to {words(THREADS)}
        %size = memref.dim %bytes, %zero : memref<?xi8, {SHARED}>
        %size.word = arith.index_cast %size : index to i32
        memref.store %size.word, %out[%tid] : {OUT}
        %a = memref.alloc() : {words(count)}
        %front = memref.reinterpret_cast %a to offset: [0], sizes: [{THREADS}], strides: [1]
            : {words(count)} to {words(THREADS)}
        {write_end("own", THREADS, 1)}{write_end("a", count, 2)}{write_end("front", THREADS, 4)}
        gpu.barrier
        {read_end("own", THREADS)}{read_end("a", count)}{read_end("front", THREADS)}"""
    source = kernel(f"%out: {OUT}", body)
    assert signature(source) == (0, 59 << 10, True)
    check(source, 3 * RANK[::-1] + 7 + 300, "--dynamic-workgroup-bytes=300")
    out = np.zeros(THREADS, np.int32)
    assert "the launch gives it no bytes" in failure(source, out)
    assert "needs 0 static and 260416 dynamic bytes" in failure(source, out, flags=["--dynamic-workgroup-bytes=200000"])


def test_buffers_fit_by_an_added_barrier():
    count = 15_000
    body = "".join(
        f"%{name} = memref.alloc() : {words(count)}\n{write_end(name, count, 1)}gpu.barrier\n{read_end(name, count)}"
        for name in "abdefghijk"
    )
    source = kernel(f"%out: {OUT}", body)
    assert signature(source, "sm_75") == (0, 4 * count, False)
    for chip in ("sm_75", "gfx942"):
        check(source, 10 * (RANK[::-1] + 1), chip=chip)


def test_an_overrun_does_not_land_in_a_neighbour():
    if ON_GPU:
        return
    body = f"""%a = memref.alloc() : {words(10_000)}
        %b = memref.alloc() : {words(10_000)}
        %more = memref.reinterpret_cast %a to offset: [0], sizes: [10001], strides: [1]
            : {words(10_000)} to {words(10_001)}
        {write_end("b", 10_000, 1)}{write_end("more", 10_001, 1)}"""
    assert "offset 40000 is outside the 40000 bytes of a workgroup buffer" in failure(kernel("", body))


def test_a_private_attribution_may_give_its_space_as_a_number():
    own = "memref<64xi32, 5>"
    body = f"""memref.store %t, %own[%tid] : {own}
        %v = memref.load %own[%tid] : {own}
        memref.store %v, %out[%tid] : {OUT}"""
    for chip in ("sm_90", "gfx942"):
        check(kernel(f"%out: {OUT}", body, f"private(%own: {own})"), RANK, chip=chip)


def test_a_table_with_no_loop_takes_dynamic_memory_only_on_a_budget():
    bins = "memref<20000xi32>"

    def histogram(budget):
        update = f"tile.atomic_rmw add %c3, %bins[%key] order(relaxed) : i32, {bins}"
        body = f"%key = arith.muli %tid, %tid : index\ntile.privatize %bins {budget} : {bins} {{ {update} }}"
        return kernel(f"%bins: {bins}", body)

    assert signature(histogram(""))[1] == signature(histogram("budget(49152)"))[1] == 0
    assert signature(histogram("budget(90000)")) == (0, 80_000, False)
    for way in WAYS:
        (got,) = run(histogram("budget(90000)"), np.zeros(20_000, np.int32), block=THREADS, grid=2, flags=way)
        assert got.tolist() == (6 * np.bincount(RANK**2, minlength=20_000)).tolist()


def test_a_table_leaves_exactly_the_room_of_the_scratch():
    def sizes(count):
        bins = f"memref<{count}xi32>"
        update = f"tile.atomic_rmw add %more, %bins[%tid] order(relaxed) : i32, {bins}"
        body = f"""%sum = tile.group_reduce add %t over(block) : i32
            %more = tile.group_scan add %sum over(block) : i32
            tile.privatize %bins : {bins} {{ {update} }}"""
        return signature(kernel(f"%bins: {bins}", body))

    # Each half of the scratch has a word for each of up to 32 warps.
    most = ((48 << 10) - 2 * 128) // 4
    assert sizes(most)[0] >= 4 * most and sizes(most)[1] == 0
    assert sizes(most + 1)[0] < 4 * most and sizes(most + 1)[1] == 0


main(globals())
