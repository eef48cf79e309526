// Every barrier is listed.

// RUN: tile-opt %s --tile-infer-layouts=chip=sm_90 --tile-place-barriers=chip=sm_90 \
// RUN:   | FileCheck %s --implicit-check-not=gpu.barrier

#block = array<i32: 128, 1, 1>
!tile = tensor<512xi32>
!memory = memref<?xi32>

// CHECK-LABEL: @each_hazard
func.func @each_hazard(%a: !memory, %b: !memory, %i: index) attributes {gpu.known_block_size = #block} {
  // CHECK: tile.load
  %t = tile.load %a[%i] : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.store
  tile.store %t, %b[%i] : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.store
  tile.store %t, %a[%i] : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.load
  %u = tile.load %b[%i] : !tile, !memory
  %v = tile.atomic_load %a[%i] order(relaxed) : !tile, !memory
  return
}

// CHECK-LABEL: @only_unused_relaxed_updates_of_one_kind_commute
func.func @only_unused_relaxed_updates_of_one_kind_commute(%m: !memory, %i: index, %j: index) attributes {gpu.known_block_size = #block} {
  %t = tile.iota axis(0) : !tile
  // CHECK-COUNT-2: tile.atomic_rmw add
  tile.atomic_rmw add %t, %m[%i] order(relaxed) : !tile, !memory
  tile.atomic_rmw add %t, %m[%j] order(relaxed) : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK: tile.atomic_rmw max
  tile.atomic_rmw max %t, %m[%i] order(relaxed) : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK: tile.atomic_rmw max
  %old = tile.atomic_rmw max %t, %m[%j] order(relaxed) : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK: tile.atomic_rmw xchg
  tile.atomic_rmw xchg %old, %m[%i] order(relaxed) : !tile, !memory
  // CHECK: gpu.barrier
  // CHECK: tile.atomic_rmw xchg
  tile.atomic_rmw xchg %old, %m[%j] order(relaxed) : !tile, !memory
  return
}

gpu.module @m {
  // CHECK-LABEL: @memory_that_cannot_overlap
  gpu.func @memory_that_cannot_overlap(%x: !memory, %y: !memory, %i: index)
      workgroup(%first: memref<512xi32, 3>, %second: memref<512xi32, 3>) kernel attributes {known_block_size = #block} {
    %a, %b = memref.distinct_objects %x, %y : !memory, !memory
    %t = tile.load %a[%i] : !tile, !memory
    tile.store %t, %b[%i] : !tile, !memory
    tile.store %t, %first[%i] : !tile, memref<512xi32, 3>
    tile.store %t, %second[%i] : !tile, memref<512xi32, 3>
    gpu.return
  }
}

// CHECK-LABEL: @each_element_stays_with_its_thread
func.func @each_element_stays_with_its_thread(%m: !memory, %i: index) attributes {gpu.known_block_size = #block} {
  %t = tile.load %m[%i] : !tile, !memory
  %twice = arith.addi %t, %t : !tile
  tile.store %twice, %m[%i] : !tile, !memory
  return
}

// CHECK-LABEL: @a_barrier_that_is_there_serves
func.func @a_barrier_that_is_there_serves(%m: !memory, %i: index, %j: index, %p: i1) attributes {gpu.known_block_size = #block} {
  %t = tile.load %m[%i] : !tile, !memory
  // CHECK: gpu.barrier
  gpu.barrier
  tile.store %t, %m[%j] : !tile, !memory
  %n = tile.sync_count %p
  // CHECK: tile.store
  // CHECK: tile.store
  tile.store %t, %m[%i] : !tile, !memory
  // This one orders no user memory.
  %r = tile.group_reduce add %n over(block) : i32
  // CHECK: gpu.barrier
  // CHECK: tile.load
  %u = tile.load %m[%j] : !tile, !memory
  return
}

// CHECK-LABEL: @not_if_a_path_avoids_it
func.func @not_if_a_path_avoids_it(%m: !memory, %i: index, %j: index, %p: i1) attributes {gpu.known_block_size = #block} {
  %t = tile.load %m[%i] : !tile, !memory
  // CHECK: scf.if
  // CHECK-NEXT: gpu.barrier
  scf.if %p {
    gpu.barrier
  }
  // CHECK: gpu.barrier
  // CHECK-NEXT: tile.store
  tile.store %t, %m[%j] : !tile, !memory
  return
}

// CHECK-LABEL: @loops
func.func @loops(%m: !memory, %n: index) attributes {gpu.known_block_size = #block} {
  %t = tile.iota axis(0) : !tile
  // One turn's store may overlap the next one's.
  // CHECK: scf.for
  // CHECK-NEXT: gpu.barrier
  scf.for %i = %n to %n step %n {
    tile.store %t, %m[%i] : !tile, !memory
  }
  // Loads need one barrier before them all.
  // CHECK: gpu.barrier
  // CHECK-NEXT: scf.for
  scf.for %i = %n to %n step %n {
    %u = tile.load %m[%i] : !tile, !memory
  }
  return
}
