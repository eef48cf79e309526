# RUN: %python %s
"""The race checker on small kernels: each broken one is reported with its remedy, and each sound one is not."""

import re

import numpy as np
from Inputs.runs import failure, kernel, main, run

CHIPS = ("sm_90", "gfx942")
WORDS = "memref<256xi32>"
SHARED = "memref<256xi32, #gpu.address_space<workgroup>>"
TYPES = {"x": WORDS, "flag": WORDS, "shared": SHARED}
BARRIER = "gpu.barrier"


def load(name="x", at="%zero"):
    """The empty assembly keeps the load from being deleted as unused."""
    return f"""scf.execute_region {{
      %v = memref.load %{name}[{at}] : {TYPES[name]}
      llvm.inline_asm has_side_effects "", "r" %v : (i32) -> ()
      scf.yield
    }}"""


def store(value="%c1", name="x", at="%zero"):
    return f"memref.store {value}, %{name}[{at}] : {TYPES[name]}"


def atomic(op, order="relaxed", scope="device", name="flag", at="%zero"):
    return f"tile.atomic_{op} %{name}[{at}] order({order}) scope({scope}) : i32, {TYPES[name]}"


def fence(order, scope="device"):
    return f"tile.fence order({order}) scope({scope})"


def wait(value, order="relaxed", scope="device", name="flag", at="%zero"):
    return f"""scf.while : () -> () {{
      %seen = {atomic("load", order, scope, name, at)}
      %differs = arith.cmpi ne, %seen, {value} : i32
      scf.condition(%differs)
    }} do {{
      scf.yield
    }}"""


def only(who, number, *lines):
    """Runs `lines` where %tid or %bid is `number`."""
    body = "\n".join(lines)
    return f"""scf.execute_region {{
      %chosen.{who} = arith.constant {number} : index
      %is.{who} = arith.cmpi eq, %{who}, %chosen.{who} : index
      scf.if %is.{who} {{
        {body}
      }}
      scf.yield
    }}"""


def judge(lines, remedy=None, chips=CHIPS, cluster=None, **launch):
    """Unless `remedy` is None the kernel must be reported in those words; otherwise it must pass."""
    body = "%next = arith.constant 1 : index\n%other = arith.xori %tid, %next : index\n" + "\n".join(lines)
    source = kernel(f"%x: {WORDS}, %flag: {WORDS}", body, f"workgroup(%shared: {SHARED})")
    if cluster:
        source = source.replace(
            "kernel {", f"kernel attributes {{known_cluster_size = array<i32: {cluster}, 1, 1>}} {{"
        )
    for seed, chip in enumerate(chips):
        options = {"chip": chip, "seed": seed, "flags": ["--check-races"], **launch}
        if remedy is None:
            run(source, *np.zeros((2, 256), np.int32), **options)
        else:
            said = failure(source, *np.zeros((2, 256), np.int32), **options)
            assert re.search(f"error: data race.*{remedy}", said), said


def test_barriers():
    for name in ("x", "shared"):
        write, read = store("%t", name, "%tid"), load(name, "%other")
        judge([write, read], "add a barrier.*running in step orders nothing", block=2)
        judge([write, BARRIER, read], block=128)
        judge([write, "tile.sync_warp", read], block=128)
        judge([write, BARRIER, read, write], "add a barrier", block=128)
        judge([only("tid", 0, write), "tile.sync_warp", only("tid", 64, load(name))], "add a barrier", block=128)
    judge([only("bid", 0, store()), BARRIER, only("bid", 1, load())], "no barrier orders two blocks", grid=2)


def test_what_is_not_a_barrier():
    write, read = store("%t", at="%tid"), load(at="%other")
    judge([write, "%v2 = tile.shuffle xor %t, %c1 : i32", read], "add a barrier", block=64)
    judge([write, fence("seq_cst"), read], "add a barrier", block=64)
    # AMD's own barrier orders memory only between fences, and a reduction's fences leave out global memory.
    judge([write, "rocdl.s.barrier", read], "add a barrier", chips=["gfx942"], block=64)
    judge(
        [write, fence("release", "block"), "rocdl.s.barrier", fence("acquire", "block"), read],
        chips=["gfx942"],
        block=64,
    )
    judge(
        [write, "%s = tile.group_reduce add %t over(block) : i32", read], "add a barrier", chips=["gfx942"], block=128
    )
    judge([write, BARRIER, read], chips=["gfx1201"], block=64)


def test_the_verdict_ignores_the_values():
    judge([only("tid", 0, store("%c0")), only("tid", 1, load())], "add a barrier", block=2)
    judge([only("tid", 0, atomic("rmw max %c-1,", name="x")), only("tid", 1, store("%c0"))], "add a barrier", block=2)


def test_stores_of_the_same_bits():
    judge([store()], block=128, grid=3)
    judge([store("%t")], "they store different values", block=2)
    judge([store(), only("tid", 0, load())], "add a barrier", block=128)
    # The second store matches the first, but not what the first replaced or what was read before it.
    late = only("bid", 1, wait("%c1"), store())
    for early in (store("%c2"), load()):
        judge([only("bid", 0, early, store(), atomic("store %c1,")), late], "make it release", grid=2)


def test_one_reader_among_many():
    """Whichever block fails to release, the history must not have forgotten its load."""
    for culprit in (0, 17, 39, 40):
        count = f"""%culprit = arith.constant {culprit} : index
        %is_weak = arith.cmpi eq, %bid, %culprit : index
        %ticket = scf.if %is_weak -> i32 {{
          %old = {atomic("rmw add %c1,", "acquire")}
          scf.yield %old : i32
        }} else {{
          %old = {atomic("rmw add %c1,", "acq_rel")}
          scf.yield %old : i32
        }}"""
        write = only("bid", 40, wait("%forty", "acquire"), store())
        readers = """%forty = arith.constant 40 : i32
        %last = arith.constant 40 : index
        %reads = arith.cmpi ult, %bid, %last : index"""
        remedy = rf"load at line \d+, in thread \(0, 0, 0\) of block \({culprit}, .*make it release"
        judge([readers, f"scf.if %reads {{\n{load()}\n{count}\n}}", write], remedy if culprit < 40 else None, grid=41)


def test_fences_and_release_sequences():
    def message(release, acquire, middle="rmw add %c1,"):
        return [
            only("bid", 0, *release),
            only("bid", 1, wait("%c1"), atomic(middle)),
            only("bid", 2, *acquire),
        ]

    signal, released = atomic("store %c1,"), (store(), atomic("store %c1,", "release"))
    acquired = (wait("%c2"), wait("%c2", "acquire"), load())
    judge(message(released, acquired), grid=3)
    judge(message(released, acquired, "store %c2,"), "", grid=3)
    judge(message((store(), fence("release"), signal), (wait("%c2"), fence("acquire"), load())), grid=3)
    judge(message((fence("release"), store(), signal), acquired), "must come before the release", grid=3)
    judge(message((store(), fence("release", "block"), signal), acquired), "release fence of device scope", grid=3)
    judge(message(released, (fence("acquire"), wait("%c2"), load())), "make it acquire", grid=3)
    judge(message(released, (wait("%c2"), fence("acquire", "block"), load())), "acquire fence of device scope", grid=3)


def test_no_fence_acquires_through_a_reduction():
    """PTX's `red` is no read. The reader waits for a flag that comes by way of a third block, and so has no release."""

    def message(update):
        return [
            only("bid", 0, store(), atomic("store %c1,", "release", at="%next")),
            only("bid", 1, wait("%c1", at="%next"), atomic("store %c1,")),
            only("bid", 2, wait("%c1"), update, fence("acquire"), load()),
        ]

    update = atomic("rmw add %c0,", at="%next")
    judge(message(f"%old = {update}\n{store('%old', at='%bid')}"), chips=["sm_90"], grid=3)
    judge(message(update), "", chips=["sm_90"], grid=3)


def test_a_release_is_for_the_threads_that_a_barrier_has_ordered():
    def message(before, after):
        release = only("tid", 0, atomic("store %c1,", "release"))
        acquire = only("tid", 0, wait("%c1", "acquire"))
        return [
            only("bid", 0, store(at="%tid"), before, release),
            only("bid", 1, acquire, after, load(at="%tid")),
        ]

    judge(message(BARRIER, BARRIER), block=128, grid=2)
    judge(message("", BARRIER), "releases for another thread; add a barrier before it", block=128, grid=2)
    # A reduction keeps the block waiting, but on AMD it orders no global memory.
    waits = "%s = tile.group_reduce add %t over(block) : i32"
    judge(
        message(BARRIER, waits),
        "acquires for another thread; add a barrier after it",
        chips=["gfx942"],
        block=128,
        grid=2,
    )


def test_scopes():
    judge([atomic("rmw add %c1,", scope="block")], block=128)
    judge([atomic("rmw add %c1,", scope="block", name="shared")], block=128, grid=2)
    judge([atomic("rmw add %c1,", scope="block")], "both have block scope.*give them device scope", grid=2)
    mixed = [
        only("bid", 0, atomic("rmw add %c1,", scope="block")),
        only("bid", 1, atomic("rmw add %c1,", scope="system")),
    ]
    judge(mixed, "has block scope.*give it device scope", grid=2)
    message = [
        only("bid", 0, store(), atomic("store %c1,", "release", "cluster")),
        only("bid", 1, wait("%c1", "acquire", "cluster"), load()),
    ]
    judge(message, chips=["sm_90"], cluster=2, grid=4)
    judge(message, "give them device scope", chips=["sm_90"], grid=4)


def test_a_flag_in_workgroup_memory():
    def message(order):
        return [
            store("%c0", "shared"),
            BARRIER,
            only("tid", 0, store(at="%bid"), atomic("store %c1,", order, "block", "shared")),
            only("tid", 64, wait("%c1", "acquire", "block", "shared"), load(at="%bid")),
        ]

    judge(message("release"), block=128, grid=20)
    judge(message("relaxed"), "add a barrier.*make it release", block=128)


def test_the_last_block_resets_the_counter():
    last = f"""%ticket = {atomic("rmw add %c1,", "acq_rel")}
    %is_last = arith.cmpi eq, %ticket, %c31 : i32
    scf.if %is_last {{
      {store("%c0", "flag")}
    }}"""
    judge([last], grid=32)


def test_neighbours_in_a_word():
    """Loops and bitwise atomics on the enclosing word touch only their own element."""
    for chip, dtype, type in (("sm_90", np.int8, "i8"), ("gfx942", np.int8, "i8"), ("gfx1100", np.int16, "i16")):
        view = f"memref<4x{type}>"
        for op in ("tile.atomic_rmw mul", "tile.atomic_rmw or", "%old, %ok = tile.atomic_cas %one,"):
            update = only("tid", 1, f"{op} %one, %x[%tid] order(relaxed) : {type}, {view}")
            write = only("tid", 0, f"memref.store %one, %x[%at] : {view}")
            source = kernel(f"%x: {view}, %at: index", f"%one = arith.constant 1 : {type}\n{update}\n{write}")
            options = {"chip": chip, "block": 2, "flags": ["--check-races"]}
            run(source, np.ones(4, dtype), 0, **options)
            assert "at index [1]" in failure(source, np.ones(4, dtype), 1, **options)


def test_the_report():
    view = "memref<3x4xi32, strided<[-1, 3], offset: 2>>"
    source = f"""gpu.module @m {{
      gpu.func @k(%n: index, %x: {view}) kernel {{
        %c2 = arith.constant 2 : index
        %y = gpu.block_id y
        %is_first = arith.cmpi ult, %y, %n : index
        %v = memref.load %x[%c2, %n] : {view}
        scf.if %is_first {{
          memref.store %v, %x[%c2, %n] : {view}
        }}
        gpu.return
      }}
    }}"""
    said = failure(source, 1, np.zeros((3, 4), np.int32), grid="1,2", flags=["--check-races"])
    assert "data race on argument 1 at index [2, 1]" in said, said
    assert "the load at line 6, in thread (0, 0, 0) of block (0, 1, 0)" in said, said
    assert "the store at line 8, in thread (0, 0, 0) of block (0, 0, 0)" in said, said
    assert sorted(re.findall(r":(\d+):\d+: (?:error|note)", said)) == ["6", "8"], said


def test_refusals():
    source = kernel("", "")
    assert "up to 16777216 threads" in failure(source, grid=2**14 + 1, block=1024, flags=["--check-races"])
    assert "cannot check optimised code" in failure(source, flags=["--check-races", "--optimize"])


main(globals())
