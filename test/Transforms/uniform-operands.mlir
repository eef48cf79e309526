// Values that pass through thread-level code, and are the same in all threads again. tile-refusals.mlir has the others.

// RUN: tile-opt %s --tile-infer-layouts=chip=sm_90 --mlir-print-local-scope | FileCheck %s

!tile = tensor<8xi32>
!memory = memref<?xi32>

func.func @twice(%x: index) -> index {
  %y = arith.addi %x, %x : index
  return %y : index
}

// CHECK-LABEL: @in_four_warps
// CHECK-COUNT-6: tile.load {{.*}}#tile.layout
func.func @in_four_warps(%m: !memory, %starts: memref<?xindex>, %n: index, %p: i1)
    attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  %loaded = memref.load %starts[%n] : memref<?xindex>
  tile.load %m[%loaded] : !tile, !memory
  %least = tile.group_reduce min %thread over(block) : index
  tile.load %m[%least] : !tile, !memory
  %prefix, %total = tile.group_scan add %thread over(block) total : index
  tile.load %m[%total] : !tile, !memory
  %flat = gpu.thread_id y
  tile.load %m[%flat] : !tile, !memory
  // One call with a varying argument does not taint the other.
  %varying = call @twice(%thread) : (index) -> index
  %uniform = call @twice(%n) : (index) -> index
  tile.load %m[%uniform] : !tile, !memory
  %agreed = tile.vote any %p
  scf.if %agreed {
    tile.load %m[%n] : !tile, !memory
  }
  return
}

// CHECK-LABEL: @in_one_warp
// CHECK-COUNT-2: tile.load {{.*}}#tile.layout
func.func @in_one_warp(%m: !memory, %lane: i32) attributes {gpu.known_block_size = array<i32: 32, 1, 1>} {
  %thread = gpu.thread_id x
  %least = tile.group_reduce min %thread over(warp) : index
  tile.load %m[%least] : !tile, !memory
  %picked = tile.shuffle idx %thread, %lane : index
  tile.load %m[%picked] : !tile, !memory
  return
}
