# RUN: %python %s
"""The CPU device's scheduler ends waits, shows races, and repeats itself for a seed."""

import numpy as np
from Inputs.runs import check, kernel, main, run

CHIPS = ("sm_90", "gfx942")
SHARED = "memref<128xi32, #gpu.address_space<workgroup>>"
COUNTER = "memref<1xi32>"


def test_the_seed_fixes_the_order():
    body = f"""%ticket = tile.atomic_rmw add %c1, %counter[%zero] order(relaxed) : i32, {COUNTER}
    memref.store %ticket, %out[%bid, %tid] : memref<2x128xi32>"""
    source = kernel(f"%out: memref<2x128xi32>, %counter: {COUNTER}", body)
    arrays = np.zeros((2, 128), np.int32), np.zeros(1, np.int32)
    for chip in CHIPS:
        first, again, other = (run(source, *arrays, block=128, grid=2, chip=chip, seed=s)[0] for s in (1, 1, 2))
        assert sorted(first.flat) == list(range(256))
        assert (first == again).all() and (first != other).any()
        assert first[0].max() > first[1].min() and first[1].max() > first[0].min(), "the blocks did not overlap"


def test_threads_get_between_a_load_and_its_compare_and_swap():
    body = f"""%seen = tile.atomic_load %counter[%zero] order(relaxed) : i32, {COUNTER}
    %next = arith.addi %seen, %c1 : i32
    %old, %ok = tile.atomic_cas %seen, %next, %counter[%zero] order(relaxed) : i32, {COUNTER}"""
    for chip in CHIPS:
        (successes,) = run(kernel(f"%counter: {COUNTER}", body), np.zeros(1, np.int32), block=128, chip=chip)
        assert 0 < successes[0] < 128


def test_a_missing_barrier_shows():
    for chip in CHIPS:
        for barrier in ("gpu.barrier", ""):
            body = f"""memref.store %t, %shared[%tid] : {SHARED}
            {barrier}
            %half = arith.constant 64 : index
            %other = arith.xori %tid, %half : index
            %v = memref.load %shared[%other] : {SHARED}
            memref.store %v, %out[%tid] : memref<128xi32>"""
            source = kernel("%out: memref<128xi32>", body, f"workgroup(%shared: {SHARED})")
            (got,) = run(source, np.zeros(128, np.int32), block=128, chip=chip)
            assert (got == np.arange(128) ^ 64).all() == bool(barrier)


def test_each_block_starts_with_junk():
    body = f"""%v = memref.load %shared[%tid] : {SHARED}
    memref.store %v, %out[%bid, %tid] : memref<40x128xi32>
    memref.store %c0, %shared[%tid] : {SHARED}"""
    source = kernel("%out: memref<40x128xi32>", body, f"workgroup(%shared: {SHARED})")
    (got,) = run(source, np.zeros((40, 128), np.int32), block=128, grid=40)
    assert got.view(np.uint8).all()


def test_blocks_that_wait_for_the_whole_grid():
    """With and without a counter in the loop, which hides that it is a wait."""
    for step in ("%c0", "%c1"):
        body = f"""%leader = arith.cmpi eq, %t, %c0 : i32
        scf.if %leader {{
          tile.atomic_rmw add %c1, %counter[%zero] order(release) : i32, {COUNTER}
          %tries = scf.while (%try = %c0) : (i32) -> i32 {{
            %arrived = tile.atomic_load %counter[%zero] order(acquire) : i32, {COUNTER}
            %early = arith.cmpi ult, %arrived, %blocks : i32
            %next = arith.addi %try, {step} : i32
            scf.condition(%early) %next : i32
          }} do {{
          ^bb0(%try: i32):
            scf.yield %try : i32
          }}
          memref.store %tries, %out[%bid] : memref<100xi32>
        }}
        gpu.barrier"""
        source = kernel(f"%counter: {COUNTER}, %out: memref<100xi32>, %blocks: i32", body)
        for chip in CHIPS:
            got, _ = run(source, np.zeros(1, np.int32), np.zeros(100, np.int32), 100, block=64, grid=100, chip=chip)
            assert got[0] == 100


def test_nvidia_lanes_share_a_lock():
    """The holder asks for the active mask, and must not wait there for the lanes that wait for it."""
    body = f"""scf.while : () -> () {{
      %old = tile.atomic_rmw xchg %c1, %lock[%zero] order(acquire) : i32, {COUNTER}
      %busy = arith.cmpi ne, %old, %c0 : i32
      scf.condition(%busy)
    }} do {{
      scf.yield
    }}
    %active = llvm.call_intrinsic "llvm.nvvm.activemask"() : () -> i32
    %sum = memref.load %counter[%zero] : {COUNTER}
    %more = arith.addi %sum, %active : i32
    memref.store %more, %counter[%zero] : {COUNTER}
    tile.atomic_store %c0, %lock[%zero] order(release) : i32, {COUNTER}"""
    got, _ = run(kernel(f"%counter: {COUNTER}, %lock: {COUNTER}", body), np.int32([0]), np.int32([0]), block=20)
    assert got[0] == 2**20 - 1


def test_nvidia_lanes_reconverge():
    snippet = """%trips = arith.muli %t, %c5 : i32
    scf.for %i = %c0 to %trips step %c1 : i32 {
      %unused = tile.atomic_load %in0[%zero] order(acquire) : i32, memref<20xi32>
    }
    %r = llvm.call_intrinsic "llvm.nvvm.activemask"() : () -> i32"""
    check({snippet: [2**20 - 1] * 20}, np.zeros(20, np.int32))


main(globals())
