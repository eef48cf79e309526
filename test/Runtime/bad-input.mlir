// What tile-run refuses before it runs anything.

// RUN: rm -rf %t && %python %S/Inputs/arrays.py %t && cd %t
// DEFINE: %{run} = not tile-run %s --device=cpu --save=out
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix

// RUN: %{run} %{check}=WHICH
// WHICH: error: --kernel must name exactly one of array, matrix, narrow, scalars, fixed, any, shared
// RUN: %{run} --kernel=absent %{check}=ABSENT
// ABSENT: error: no kernel is called 'absent'; the file has array, matrix
// RUN: echo 'module {}' | not tile-run - --device=cpu %{check}=NONE
// NONE: error: the file has no kernel
// RUN: %{run} --kernel=any --target=sm_1 %{check}=CHIP
// CHIP: error: {{.*}}sm_1{{.*}}gfx942

gpu.module @m {
  // RUN: %{run} --kernel=array %{check}=FEW
  // FEW: :[[@LINE+1]]:3: error: 'array' takes 1 argument, but got 0: argument 0 ('memref<?xi32>') is missing
  gpu.func @array(%m: memref<?xi32>) kernel { gpu.return }
  // RUN: %{run} --kernel=array --arg=i32.npy --arg=1 %{check}=MANY
  // MANY: error: 'array' takes 1 argument, but got 2
  // RUN: %{run} --kernel=array --arg=f32.npy %{check}=DTYPE
  // DTYPE: error: argument 0 of 'array' ('memref<?xi32>') got an array of dtype float32
  // RUN: %{run} --kernel=array --arg=2x3.npy %{check}=SHAPE
  // SHAPE: error: argument 0 of {{.*}} got an array of shape (2, 3)
  // RUN: %{run} --kernel=array --arg=7 %{check}=FILE
  // FILE: error: argument 0 {{.*}} needs a .npy file, but cannot read '7': No such file
  // RUN: %{run} --kernel=array --arg=empty.npy %{check}=MAGIC
  // MAGIC: 'empty.npy': it is not a .npy file
  // RUN: %{run} --kernel=array --arg=cut-header.npy %{check}=HEADER
  // HEADER: 'cut-header.npy': its header is cut off
  // RUN: %{run} --kernel=array --arg=cut-data.npy %{check}=DATA
  // DATA: 'cut-data.npy': it is cut off after 255 of 256 bytes of data
  // RUN: %{run} --kernel=array --arg=huge.npy %{check}=HUGE
  // HUGE: 'huge.npy': its shape (4294967296, 4294967296,) is not valid
  // RUN: %{run} --kernel=array --arg=complex.npy %{check}=COMPLEX
  // COMPLEX: 'complex.npy': its dtype '<c8' is not a boolean, integer or real type
  // RUN: %{run} --kernel=array --arg=record.npy %{check}=RECORD
  // RECORD: 'record.npy': its header does not describe a plain array

  // RUN: %{run} --kernel=matrix --arg=2x3.npy %{check}=SHAPE
  gpu.func @matrix(%m: memref<?x4xi32>) kernel { gpu.return }

  // RUN: %{run} --kernel=narrow --arg=f16.npy %{check}=HALF
  // HALF: error: argument 0 of 'narrow' ('memref<?xbf16>') got an array of dtype float16
  gpu.func @narrow(%m: memref<?xbf16>) kernel { gpu.return }

  // RUN: %{run} --kernel=scalars --arg=256 --arg=0 %{check}=RANGE
  // RUN: %{run} --kernel=scalars --arg=-129 --arg=0 %{check}=RANGE
  // RANGE: error: argument 0 of 'scalars' ('i8') cannot hold {{256|-129}}
  // RUN: %{run} --kernel=scalars --arg=1.5 --arg=0 %{check}=INTEGER
  // INTEGER: error: argument 0 {{.*}} needs an integer, but got '1.5'
  // RUN: %{run} --kernel=scalars --arg=0 --arg=1e5 %{check}=OVERFLOW
  // OVERFLOW: error: argument 1 of 'scalars' ('f16') cannot hold 1e5
  // RUN: %{run} --kernel=scalars --arg=0 --arg=f16.npy %{check}=NUMBER
  // NUMBER: error: argument 1 {{.*}} needs a number, but got 'f16.npy'
  gpu.func @scalars(%i: i8, %x: f16) kernel { gpu.return }

  // RUN: %{run} --kernel=fixed --block=32 %{check}=BLOCK
  // BLOCK: error: block size (32, 1, 1) differs from known_block_size (32, 2, 1) of 'fixed'
  // RUN: %{run} --kernel=fixed --grid=4 %{check}=GRID
  // GRID: error: grid size (4, 1, 1) differs from known_grid_size (3, 1, 1) of 'fixed'
  // RUN: tile-run %s --device=cpu --kernel=fixed
  gpu.func @fixed() kernel attributes {known_block_size = array<i32: 32, 2, 1>, known_grid_size = array<i32: 3, 1, 1>} {
    gpu.return
  }

  // RUN: %{run} --kernel=any --block=64,32 %{check}=THREADS
  // THREADS: error: a block has at most 1024 threads, not 2048
  // RUN: %{run} --kernel=any --block=1,1,65 %{check}=DEPTH
  // DEPTH: error: block size 65 along z is not between 1 and 64
  // RUN: %{run} --kernel=any --grid=0 %{check}=ZERO
  // ZERO: error: grid size 0 along x is not between 1 and 2147483647
  // RUN: %{run} --kernel=any --target=gfx942 --block=1024 --grid=4194304 %{check}=PACKET
  // PACKET: error: grid size 4194304 along x is not between 1 and 4194303
  // RUN: %{run} --kernel=any --grid=1,1,1,1 %{check}=AXES
  // AXES: error: --grid takes at most 3 sizes
  gpu.func @any() kernel { gpu.return }

  // RUN: %{run} --kernel=shared --arg=i32.npy %{check}=SPACE
  // SPACE: error: argument 0 of 'shared' {{.*}} cannot come from a host
  gpu.func @shared(%m: memref<?xi32, #gpu.address_space<workgroup>>) kernel { gpu.return }
}

// RUN: not ls out
