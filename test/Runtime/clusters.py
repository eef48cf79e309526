# RUN: %python %s
"""The CPU device's clusters: their barrier, a peer's memory, the races between blocks, and the order of starting."""

import re

import numpy as np
from Inputs.runs import call, failure, kernel, main, run

OWN, THEIRS = "memref<64xi32, 3>", "memref<64xi32>"
OUT = "memref<4x64xi32>"
SYNC = "tile.sync_cluster"
WRITE = f"memref.store %t, %own[%tid] : {OWN}"
READ = f"%v = memref.load %theirs[%tid] : {THEIRS}\nmemref.store %v, %out[%bid, %tid] : {OUT}"
# A host's own access to the other block, which the compiler does not guard.
RAW_STORE = f"""%address = memref.extract_aligned_pointer_as_index %own : {OWN} -> index
%bits = arith.index_cast %address : index to i64
%p = llvm.inttoptr %bits : i64 to !llvm.ptr<3>
%number = arith.index_cast %other : index to i32
%q = nvvm.mapa %p, %number : !llvm.ptr<3> -> !llvm.ptr<7>
llvm.store %c1, %q : i32, !llvm.ptr<7>"""


def pair(*lines):
    """A kernel for clusters of two, in which %theirs is the other block's %own."""
    start = f"""%rank = gpu.cluster_block_id x
    %one = arith.constant 1 : index
    %other = arith.xori %rank, %one : index
    %is_first = arith.cmpi eq, %rank, %zero : index
    %theirs = tile.peer %own[%other] : {OWN} -> {THEIRS}
    """
    return kernel(f"%out: {OUT}", start + "\n".join(lines), f"workgroup(%own: {OWN})")


def launch(how, source, cluster=2, flags=("--check-races",), **options):
    return how(source, np.zeros((4, 64), np.int32), grid=4, block=64, flags=[f"--cluster={cluster}", *flags], **options)


def in_first(*lines):
    return "scf.if %is_first {\n" + "\n".join(lines) + "\n}"


def test_a_barrier_orders_a_peers_memory():
    for seed in range(4):
        (got,) = launch(run, pair(WRITE, SYNC, READ), seed=seed)
        assert (got == np.arange(64)).all()


def test_weaker_barriers_do_not():
    relaxed = "nvvm.cluster.arrive.relaxed\nnvvm.cluster.wait"
    late = f"nvvm.cluster.arrive\n{WRITE}\nnvvm.cluster.wait"
    for lines in (WRITE, "gpu.barrier"), (WRITE, relaxed), (late,):
        said = launch(failure, pair(*lines, READ))
        assert re.search("data race on workgroup buffer .*add a cluster barrier", said), said
    assert "of the peer of rank" in launch(failure, pair(WRITE, relaxed, READ))


def test_atomics_need_the_clusters_scope():
    def add(scope):
        targets = f"%theirs[%zero] order(relaxed) scope({scope}) : i32, {THEIRS}"
        own = f"%own[%zero] order(relaxed) scope({scope}) : i32, {OWN}"
        return pair(f"tile.atomic_rmw add %c1, {targets}", f"tile.atomic_rmw add %c1, {own}")

    launch(run, add("cluster"))
    launch(run, add("device"))
    assert "give them cluster scope" in launch(failure, add("block"))


def test_a_flag_in_a_peers_memory():
    def message(order):
        flag = "[%last] order({}) scope(cluster) : i32, "
        return pair(
            f"%last = arith.constant 63 : index\nmemref.store %c0, %own[%tid] : {OWN}\n{SYNC}",
            f"""%leads = arith.cmpi eq, %tid, %zero : index
            scf.if %leads {{
              memref.store %c5, %theirs[%zero] : {THEIRS}
              tile.atomic_store %c1, %theirs{flag.format(order)}{THEIRS}
              scf.while : () -> () {{
                %seen = tile.atomic_load %own{flag.format("acquire")}{OWN}
                %is_down = arith.cmpi eq, %seen, %c0 : i32
                scf.condition(%is_down)
              }} do {{
                scf.yield
              }}
              %v = memref.load %own[%zero] : {OWN}
              memref.store %v, %out[%bid, %zero] : {OUT}
            }}""",
        )

    assert (launch(run, message("release"))[0][:, 0] == 5).all()
    assert "is relaxed; make it release" in launch(failure, message("relaxed"))


def test_a_peer_must_be_running():
    unguarded = pair(in_first(RAW_STORE)).replace(f"%theirs = tile.peer %own[%other] : {OWN} -> {THEIRS}", "")
    source = unguarded.replace(f"%out: {OUT}", "")
    said = "".join(call(source, "--grid=64", "--cluster=2", f"--seed={seed}").stderr for seed in range(8))
    assert "peer of rank 1, which has not started" in said and "peer of rank 1, which has exited" in said

    update = "tile.atomic_rmw add %c1, %q order(relaxed) scope(cluster) : i32, !llvm.ptr<7>"
    guarded = source.replace("llvm.store %c1, %q : i32, !llvm.ptr<7>", update)
    for seed in range(4):
        done = call(guarded, "--grid=64", "--cluster=2", f"--seed={seed}", "--check-races")
        assert done.returncode == 0, done.stderr


def test_faults():
    assert "rank is not below the cluster's size, 1" in launch(failure, pair(SYNC, READ), cluster=1)
    said = launch(failure, pair(in_first(SYNC)))
    assert "some threads of the cluster never reach this barrier" in said and "has returned" in said
    assert "again before it has waited" in launch(failure, pair("nvvm.cluster.arrive", "nvvm.cluster.arrive"))
    assert "that it has not signalled" in launch(failure, pair("nvvm.cluster.wait"))


def test_sizes_at_launch():
    assert "not a multiple of the cluster size (3, 1, 1)" in launch(failure, pair(), cluster=3)
    assert "a cluster has 1 to 8 blocks" in launch(failure, pair(), cluster=0)
    assert "gfx942 has no clusters" in launch(failure, pair(), chip="gfx942")
    stated = pair().replace("kernel {", "kernel attributes {known_cluster_size = array<i32: 4, 1, 1>} {")
    assert "cluster size (2, 1, 1) differs from known_cluster_size (4, 1, 1)" in launch(failure, stated)


def test_ranks_have_x_fastest():
    body = """%rank = tile.group_scan add %c1 over(cluster) exclusive : i32
    %y = gpu.block_id y
    memref.store %rank, %out[%y, %bid] : memref<2x6xi32>"""
    source = kernel("%out: memref<2x6xi32>", body)
    stated = source.replace("kernel {", "kernel attributes {known_cluster_size = array<i32: 3, 2, 1>} {")
    for each in source, stated:
        (got,) = run(each, np.zeros((2, 6), np.int32), grid="6,2", flags=["--cluster=3,2"])
        assert got.tolist() == [[0, 1, 2] * 2, [3, 4, 5] * 2]


def test_the_seed_picks_the_order_of_blocks():
    body = """%ticket = tile.atomic_rmw add %c1, %counter[] order(relaxed) : i32, memref<i32>
    memref.store %ticket, %out[%bid] : memref<200xi32>"""
    source = kernel("%out: memref<200xi32>, %counter: memref<i32>", body)
    # These seeds have one block in flight.
    rising, falling, scattered = (
        run(source, np.zeros(200, np.int32), np.zeros((), np.int32), grid=200, seed=seed)[0].tolist()
        for seed in (3, 7, 11)
    )
    assert rising == falling[::-1] == sorted(scattered) == list(range(200))
    assert scattered not in (rising, falling)


main(globals())
