# RUN: %python %s
"""Clusters and dynamic workgroup memory on the CPU device, and the launches of them that every device refuses."""

import numpy as np
from Inputs.runs import failure, kernel, main, run

WAYS = ([], ["--optimize"])


def clustered(size, parameters="", body=""):
    attributes = f"kernel attributes {{known_cluster_size = array<i32: {size}>}} {{"
    return kernel(parameters, body).replace("kernel {", attributes)


def test_cluster_ids():
    out = "memref<6x4x8xindex>"
    reads = [
        f"gpu.{op} {axis}"
        for op in ("cluster_id", "cluster_block_id", "cluster_dim", "cluster_dim_blocks")
        for axis in "xy"
    ]
    body = "%y = gpu.block_id y\n"
    for n, read in enumerate(reads):
        body += (
            f"%v{n} = {read}\n%n{n} = arith.constant {n} : index\nmemref.store %v{n}, %out[%bid, %y, %n{n}] : {out}\n"
        )
    wanted = [[[x // 3, y // 2, x % 3, y % 2, 2, 2, 3, 2] for y in range(4)] for x in range(6)]
    for flags in WAYS:
        (got,) = run(clustered("3, 2, 1", f"%out: {out}", body), np.zeros((6, 4, 8), np.int64), grid="6,4", flags=flags)
        assert got.tolist() == wanted


def test_bad_clusters():
    assert "grid size (4, 3, 1) is not a multiple of known_cluster_size (2, 2, 1)" in failure(
        clustered("2, 2, 1"), grid="4,3"
    )
    assert "a cluster has 1 to 8 blocks" in failure(clustered("4, 4, 1"), grid="4,4")


SHARED = "#gpu.address_space<workgroup>"
REVERSE = kernel(
    "%out: memref<64xi32>",
    f"""%bytes = gpu.dynamic_shared_memory : memref<?xi8, {SHARED}>
    %cells = memref.view %bytes[%zero][] : memref<?xi8, {SHARED}> to memref<64xi32, {SHARED}>
    %last = arith.constant 63 : index
    %other = arith.subi %last, %tid : index
    memref.store %t, %cells[%tid] : memref<64xi32, {SHARED}>
    memref.store %c32, %fixed[%tid] : memref<1024xi32, {SHARED}>
    gpu.barrier
    %v = memref.load %cells[%other] : memref<64xi32, {SHARED}>
    %w = memref.load %fixed[%other] : memref<1024xi32, {SHARED}>
    %sum = arith.addi %v, %w : i32
    memref.store %sum, %out[%tid] : memref<64xi32>""",
    f"workgroup(%fixed: memref<1024xi32, {SHARED}>)",
)


def test_dynamic_memory():
    out = np.zeros(64, np.int32)
    for chip in ("sm_90", "gfx942"):
        for flags in WAYS:
            (got,) = run(REVERSE, out, block=64, grid=3, chip=chip, flags=[*flags, "--dynamic-workgroup-bytes=256"])
            assert got.tolist() == list(range(95, 31, -1))
        said = failure(REVERSE, out, block=64, chip=chip, flags=["--optimize", "--dynamic-workgroup-bytes=252"])
        assert "outside the 252 bytes of a workgroup buffer" in said
        assert "uses dynamic workgroup memory, but the launch gives it no bytes" in failure(REVERSE, out, chip=chip)


def test_static_and_dynamic_memory_share_the_limit():
    out, room = np.zeros(64, np.int32), 65536 - 4096
    run(REVERSE, out, block=64, chip="gfx942", flags=[f"--dynamic-workgroup-bytes={room}"])
    for too_much in (room + 1, 2**64 - 1):
        said = failure(REVERSE, out, chip="gfx942", flags=[f"--dynamic-workgroup-bytes={too_much}"])
        assert f"needs 4096 static and {too_much} dynamic bytes of workgroup memory, but gfx942 has 65536" in said


main(globals())
