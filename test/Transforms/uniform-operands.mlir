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

func.func @store_both(%x: index, %first: memref<index>, %y: index, %second: memref<index>) {
  memref.store %x, %first[] : memref<index>
  memref.store %y, %second[] : memref<index>
  return
}

// CHECK-LABEL: @each_output_of_a_callee_has_its_own_level
// CHECK: tile.load {{.*}}#tile.layout
func.func @each_output_of_a_callee_has_its_own_level(%m: !memory, %n: index)
    attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  %varying = memref.alloca() : memref<index>
  %uniform = memref.alloca() : memref<index>
  call @store_both(%thread, %varying, %n, %uniform) : (index, memref<index>, index, memref<index>) -> ()
  %i = memref.load %uniform[] : memref<index>
  tile.load %m[%i] : !tile, !memory
  return
}

// CHECK-LABEL: @both_paths_bring_one_tile
// CHECK: tile.store {{.*}}#tile.layout
func.func @both_paths_bring_one_tile(%m: !memory, %n: index) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  %low = arith.cmpi ult, %thread, %n : index
  %t = tile.load %m[%n] : !tile, !memory
  cf.cond_br %low, ^join(%t, %n : !tile, index), ^join(%t, %thread : !tile, index)
^join(%same: !tile, %varying: index):
  tile.store %same, %m[%n] : !tile, !memory
  return
}

// CHECK-LABEL: @paths_meet_before_the_yield
// CHECK: tile.load {{.*}}#tile.layout
func.func @paths_meet_before_the_yield(%m: !memory, %n: index) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  %low = arith.cmpi ult, %thread, %n : index
  %i = scf.execute_region -> index {
    cf.cond_br %low, ^some, ^all
  ^some:
    cf.br ^all
  ^all:
    scf.yield %n : index
  }
  tile.load %m[%i] : !tile, !memory
  return
}

// CHECK-LABEL: @beside_a_varying_private_element
// CHECK-COUNT-2: tile.load {{.*}}#tile.layout
func.func @beside_a_varying_private_element(%m: !memory, %n: index) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %thread = gpu.thread_id x
  %pair = memref.alloca() : memref<2xindex>
  memref.store %thread, %pair[%c0] : memref<2xindex>
  memref.store %n, %pair[%c1] : memref<2xindex>
  %i = memref.load %pair[%c1] : memref<2xindex>
  tile.load %m[%i] : !tile, !memory
  %list = memref.alloca() : memref<4xindex>
  memref.store %thread, %list[%n] : memref<4xindex>
  %length = memref.dim %list, %c0 : memref<4xindex>
  tile.load %m[%length] : !tile, !memory
  return
}

func.func @returns_early(%low: i1, %n: index) -> index {
  cf.cond_br %low, ^early, ^late
^early:
  return %n : index
^late:
  return %n : index
}

// CHECK-LABEL: @every_exit_returns_one_value
// CHECK: tile.load {{.*}}#tile.layout
func.func @every_exit_returns_one_value(%m: !memory, %n: index) attributes {gpu.known_block_size = array<i32: 128, 1, 1>} {
  %thread = gpu.thread_id x
  %low = arith.cmpi ult, %thread, %n : index
  %i = call @returns_early(%low, %n) : (i1, index) -> index
  tile.load %m[%i] : !tile, !memory
  return
}
