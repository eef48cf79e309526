# RUN: %python %s
"""Accesses through AMD's buffer resources, which skip what lies past the buffer's size."""

import subprocess

import numpy as np
from Inputs.runs import ELEMENTS, call, kernel, main, run

THREADS, VALID = 12, 8


def through_fat_buffer(dtype, body):
    """`body` defines %old from %fat, of whose elements VALID are in range, and from the thread's %v."""
    element = ELEMENTS[np.dtype(dtype).name]
    plain = f"memref<{THREADS}x{element}>"
    fat = f"memref<{THREADS}x{element}, #amdgpu.address_space<fat_raw_buffer>>"
    return kernel(
        f"%x: {plain}, %terms: {plain}, %out: {plain}",
        f"""%bytes = arith.constant {VALID * np.dtype(dtype).itemsize} : i64
        %fat = amdgpu.fat_raw_buffer_cast %x validBytes(%bytes) : {plain} to {fat}
        %v = memref.load %terms[%tid] : {plain}
        {body.replace("FAT", fat)}
        memref.store %old, %out[%tid] : {plain}""",
    )


def test_atomics_on_fat_buffers():
    updates = {
        (np.float32, "%old = memref.atomic_rmw addf %v, %fat[%tid] : (f32, FAT) -> f32"): np.add,
        (np.float16, "%old = memref.atomic_rmw mulf %v, %fat[%tid] : (f16, FAT) -> f16"): np.multiply,
        (np.int64, "%old = memref.atomic_rmw maxs %v, %fat[%tid] : (i64, FAT) -> i64"): np.maximum,
        (np.int32, """%old = memref.generic_atomic_rmw %fat[%tid] : FAT {
          ^bb0(%held: i32):
            %less = arith.subi %held, %v : i32
            memref.atomic_yield %less : i32
          }"""): np.subtract,
    }  # fmt: skip
    for number, ((dtype, body), combine) in enumerate(updates.items()):
        source, chip = through_fat_buffer(dtype, body), ("gfx942", "gfx1100")[number % 2]
        x, terms = np.arange(1, THREADS + 1).astype(dtype), np.full(THREADS, 3, dtype)
        flag = "--check-races" if number < 2 else "--optimize"
        new, _, old = run(source, x, terms, x, chip=chip, block=THREADS, flags=[flag])
        inside = np.arange(THREADS) < VALID
        assert (new == np.where(inside, combine(x, terms), x)).all() and (old == x * inside).all(), body
        done = subprocess.run(["tile-compile", f"--target={chip}"], input=source, capture_output=True, text=True)
        assert "buffer_atomic" in done.stdout, done.stderr


def test_fat_buffers_are_refused_for_nvidia():
    done = call(through_fat_buffer(np.int32, "%old = memref.atomic_rmw addi %v, %fat[%tid] : (i32, FAT) -> i32"))
    assert done.returncode == 1 and "error:" in done.stderr, done.stderr


def test_raw_buffer_ops():
    source = kernel(
        "%f: memref<2xf32>, %n: memref<4xi32>, %out: memref<4x2xi32>",
        """%v = arith.sitofp %t : i32 to f32
        %half = arith.shrui %t, %c1 : i32
        %far = arith.muli %t, %c2 : i32
        %turn = arith.subi %far, %c3 : i32
        amdgpu.raw_buffer_atomic_fadd %v -> %f[%half] : f32 -> memref<2xf32>, i32
        amdgpu.raw_buffer_atomic_smax %turn -> %n[%c0] : i32 -> memref<4xi32>, i32
        amdgpu.raw_buffer_atomic_umin %turn -> %n[%c1] : i32 -> memref<4xi32>, i32
        %old = amdgpu.raw_buffer_atomic_cmpswap %c31, %c5 -> %n[%c2] : i32 -> memref<4xi32>, i32
        gpu.barrier
        %pair = amdgpu.raw_buffer_load %n[%t] : memref<4xi32>, i32 -> vector<2xi32>
        amdgpu.raw_buffer_store %pair -> %out[%t, %c0] : vector<2xi32> -> memref<4x2xi32>, i32, i32""",
    )
    arrays = np.zeros(2, np.float32), np.array([-9, 99, 5, 4], np.int32), np.zeros((4, 2), np.int32)
    f, n, out = run(source, *arrays, chip="gfx942", block=6, flags=["--check-races"])
    assert f.tolist() == [1, 5] and n.tolist() == [7, 1, 31, 4]
    assert out.tolist() == [[7, 1], [1, 31], [31, 4], [4, 0]]


main(globals())
