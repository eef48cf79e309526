# REQUIRES: build-tree, lld
# RUN: %python %s %{build}
"""What `tile-run` asks of CUDA and HIP, as seen by stand-ins that refuse what the real ones do."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

BUILD = Path(sys.argv[1])
HIP = {"LD_LIBRARY_PATH": str(BUILD / "test/Runtime/hip"), "CUDA_VISIBLE_DEVICES": "-1"}
WORKGROUP = "#gpu.address_space<workgroup>"
STORE = "memref.store %n, %a[%c0] : memref<?xi32>"
DYNAMIC = f"""%d = gpu.dynamic_shared_memory : memref<?xi8, {WORKGROUP}>
    %byte = arith.trunci %n : i32 to i8
    tile.atomic_store %byte, %d[%c0] order(relaxed) scope(block) : i8, memref<?xi8, {WORKGROUP}>"""


def cuda(version):
    return {"LD_LIBRARY_PATH": str(BUILD / "test/Python/driver"), "TILE_TEST_CUDA_VERSION": str(version)}


def run(environment, *flags, body=STORE, attributes="", targets="", status=0):
    """Returns all that the run prints."""
    source = f"""gpu.module @m {targets} {{
      gpu.func @k(%a: memref<?xi32>, %n: i32) kernel attributes {{{attributes}}} {{
        %c0 = arith.constant 0 : index
        {body}
        gpu.return
      }}
    }}"""
    command = ["tile-run", "-", f"--arg={folder}/a.npy", "--arg=777", *flags]
    done = subprocess.run(command, input=source, text=True, capture_output=True, env=os.environ | environment)
    assert done.returncode == status, (source, flags, done.stderr)
    return done.stdout + done.stderr


def amd_blocks_launch_up_to_their_bound():
    for size in ("256, 1, 1", "257, 1, 1", "32, 16, 2"):
        assert "launch 1x1x1" in run(HIP, attributes=f"known_block_size = array<i32: {size}>")
    assert "of 1024" in run(HIP, "--block=1024")
    bound = "rocdl.max_flat_work_group_size = 128 : i32"
    assert "of 128" in run(HIP, "--block=128", attributes=bound)
    assert "HIP error 719" in run(HIP, "--block=129", attributes=bound, status=1)


def rocm_6_0_reads_the_code_object():
    assert "launch" in run(HIP | {"TILE_TEST_HIP_CHIP": "gfx1151"})
    assert "HIP error 200" in run(HIP, targets='[#rocdl.target<chip = "gfx942", abi = "600">]', status=1)


def the_loaded_hip_runtime_comes_first():
    """The copy that is loaded has another name, and the one on the search path is no library."""
    loaded = shutil.copy(BUILD / "test/Runtime/hip/libamdhip64.so", f"{folder}/libamdhip64-1a2b.so.6")
    Path(folder, "libamdhip64.so").touch()
    assert "launch" in run(HIP | {"LD_LIBRARY_PATH": folder, "LD_PRELOAD": loaded}, "--device=gpu")


def an_unsupported_gpu_leaves_the_cpu():
    for environment, reason in ((HIP | {"TILE_TEST_HIP_CHIP": "gfx803"}, "gfx803"), (cuda(11000), "PTX 7.0")):
        printed = run(environment)
        assert "777" in printed and "launch" not in printed, printed
        assert reason in run(environment, "--device=gpu", status=1)


def dynamic_memory_reaches_the_launch():
    assert "with 60000 bytes" in run(HIP, "--dynamic-workgroup-bytes=60000", body=DYNAMIC)
    assert "with 200000 dynamic bytes" in run(cuda(13000), "--dynamic-workgroup-bytes=200000", body=DYNAMIC)
    large = f"""%large = memref.alloc() : memref<100000xi8, {WORKGROUP}>
        %any = memref.cast %large : memref<100000xi8, {WORKGROUP}> to memref<?xi8, {WORKGROUP}>
        %first = arith.trunci %n : i32 to i8
        tile.atomic_store %first, %any[%c0] order(relaxed) scope(block) : i8, memref<?xi8, {WORKGROUP}>
        """
    assert "with 100000 dynamic bytes" in run(cuda(13000), body=large)
    assert "with 100852 dynamic bytes" in run(cuda(13000), "--dynamic-workgroup-bytes=500", body=large + DYNAMIC)


def ptx_suits_the_driver():
    def check(driver, body, version, instruction, **more):
        ptx = run(cuda(driver), body=body, **more)
        assert f".version {version}" in ptx and re.search(instruction, ptx), ptx

    fence = "tile.fence order(acquire) scope(device)"
    check(12020, fence, "8.2", r"fence\.acq_rel\.gpu")
    check(12060, fence, "8.5", r"fence\.acq_rel\.gpu")
    check(12080, fence, "8.6", r"fence\.acquire\.gpu")
    check(12080, fence, "8.0", r"fence\.acq_rel\.gpu", targets='[#nvvm.target<chip = "sm_90", features = "+ptx80">]')
    check(12020, "nvvm.cluster.arrive", "8.2", r"barrier\.cluster\.arrive")

    def update(kind, clauses):
        return f"""%f = arith.sitofp %n : i32 to f32
        %v = vector.broadcast %f : f32 to vector<4xf32>
        %i = memref.extract_aligned_pointer_as_index %a : memref<?xi32> -> index
        %address = arith.index_cast %i : index to i64
        %p = llvm.inttoptr %address : i64 to !llvm.ptr<1>
        tile.atomic_rmw {kind} %v, %p order(relaxed) align(16) {clauses} : vector<4xf32>, !llvm.ptr<1>"""

    check(12080, update("mul", ""), "8.6", r"cas\.b128")
    check(12020, update("mul", ""), "8.2", r"cas\.b64")
    assert "needs PTX 8.1" in run(cuda(12000), body=update("add", "denormal(flush)"), status=1)


def kernels_start_early_only_if_they_wait():
    early, copy = "attribute 6 is 1", "%old = memref.load %a[%c0] : memref<?xi32>\n"
    copy += "%new = arith.addi %old, %n : i32\nmemref.store %new, %a[%c0] : memref<?xi32>"
    printed = run(cuda(12030), body=copy)
    assert early in printed and re.findall(r"griddepcontrol\.wait|ld\.global", printed)[0] != "ld.global", printed
    assert early in run(cuda(12040), body="tile.fence order(acquire) scope(device)")
    both = run(cuda(13000), "--grid=2", "--cluster=2")
    assert early in both and "attribute 4 is 2" in both, both

    invariant = """%i = memref.extract_aligned_pointer_as_index %a : memref<?xi32> -> index
        %address = arith.index_cast %i : index to i64
        %p = llvm.inttoptr %address : i64 to !llvm.ptr<1>
        %v = llvm.load %p invariant : !llvm.ptr<1> -> i32
        %c1 = arith.constant 1 : index
        memref.store %v, %a[%c1] : memref<?xi32>"""
    for printed in (
        run(cuda(12020)),
        run(cuda(13000), "--target=sm_80"),
        run(cuda(13000), body=invariant),
        run(cuda(13000) | {"TILE_EARLY_START": "0"}),
    ):
        assert "launch with" in printed and early not in printed, printed


with tempfile.TemporaryDirectory() as folder:
    np.save(f"{folder}/a.npy", np.zeros(4, np.int32))
    amd_blocks_launch_up_to_their_bound()
    rocm_6_0_reads_the_code_object()
    the_loaded_hip_runtime_comes_first()
    an_unsupported_gpu_leaves_the_cpu()
    dynamic_memory_reaches_the_launch()
    ptx_suits_the_driver()
    kernels_start_early_only_if_they_wait()
