// When a scalar update takes a shorter way. Execution/scattered_updates.py checks the results.

// RUN: tile-opt %s --pass-pipeline='builtin.module(gpu.module(tile-privatize{chip=sm_90},tile-legalize{chip=sm_90}))' \
// RUN:   | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @a_pair
  // CHECK: tile.hw.rmw add {{.*}} : vector<2xf16>
  // A NaN beside the element gets its bits back.
  // CHECK: tile.hw.cas {{.*}} : i16
  // An element at the end of a row has no neighbour.
  // CHECK: tile.hw.rmw add {{.*}} : f16
  gpu.func @a_pair(%m: memref<?xf16>, %v: f16, %i: index) kernel {
    tile.atomic_rmw add %v, %m[%i] order(relaxed) : f16, memref<?xf16>
    gpu.return
  }

  // CHECK-LABEL: @arguments_that_may_overlap
  // CHECK: arith.cmpi uge
  // CHECK: memref.load
  // CHECK: tile.hw.rmw add {{.*}} : vector<2xbf16>
  gpu.func @arguments_that_may_overlap(%m: memref<?xbf16>, %x: memref<?xbf16>, %i: index) kernel {
    %v = memref.load %x[%i] : memref<?xbf16>
    tile.atomic_rmw add %v, %m[%i] order(relaxed) : bf16, memref<?xbf16>
    gpu.return
  }

  // CHECK-LABEL: @a_search_for_nans
  // CHECK-SAME: memref<?xi8>) kernel
  // CHECK-SAME: tile.workspace_bytes = array<i64: 8208, 0>
  // CHECK: tile.hw.rmw add {{.*}} : i32
  // CHECK-COUNT-2: tile.hw.rmw add {{.*}} : vector<2xf16>
  // The last block reports as it ends.
  // CHECK: tile.hw.rmw add {{.*}} : i32
  gpu.func @a_search_for_nans(%m: memref<?xf16> {tile.distinct}, %x: memref<?xf16>, %i: index) kernel
      attributes {tile.may_add_workspace} {
    %v = memref.load %x[%i] : memref<?xf16>
    tile.atomic_rmw add %v, %m[%i] order(relaxed) : f16, memref<?xf16>
    gpu.return
  }

  // CHECK-LABEL: @others_may_see_the_neighbour
  // CHECK-NOT: vector<2xf16>
  gpu.func @others_may_see_the_neighbour(%m: memref<?xf16> {tile.distinct}, %n: memref<?xf16>, %i: index) kernel {
    %v = memref.load %m[%i] : memref<?xf16>
    tile.atomic_rmw add %v, %m[%i] order(relaxed) : f16, memref<?xf16>
    tile.atomic_rmw add %v, %n[%i] order(relaxed) scope(system) : f16, memref<?xf16>
    gpu.return
  }

  // CHECK-LABEL: @peers
  // CHECK: tile.vote any
  // CHECK: scf.if
  // CHECK:   tile.match any
  // CHECK:   tile.hw.rmw add
  // CHECK: else
  // CHECK:   tile.hw.rmw add
  gpu.func @peers(%m: memref<?xi32>, %keys: memref<?xindex>, %v: i32) kernel {
    %i = gpu.thread_id x
    %key = memref.load %keys[%i] : memref<?xindex>
    tile.atomic_rmw add %v, %m[%key] order(relaxed) : i32, memref<?xi32>
    gpu.return
  }

  // CHECK-LABEL: @an_index_of_its_own
  // CHECK-NOT: tile.match
  gpu.func @an_index_of_its_own(%m: memref<?xi32>, %v: i32) kernel {
    %i = gpu.thread_id x
    tile.atomic_rmw add %v, %m[%i] order(relaxed) : i32, memref<?xi32>
    gpu.return
  }

  // CHECK-LABEL: @a_fence_needs_its_own_atomic
  // CHECK-NOT: tile.match
  gpu.func @a_fence_needs_its_own_atomic(%m: memref<?xi32>, %keys: memref<?xindex>, %v: i32) kernel {
    %i = gpu.thread_id x
    %key = memref.load %keys[%i] : memref<?xindex>
    tile.fence order(release)
    tile.atomic_rmw add %v, %m[%key] order(relaxed) : i32, memref<?xi32>
    gpu.return
  }

  // CHECK-LABEL: @a_thread_must_see_its_own_update
  // CHECK-NOT: tile.match
  gpu.func @a_thread_must_see_its_own_update(%m: memref<?xi32>, %keys: memref<?xindex>, %v: i32) kernel {
    %i = gpu.thread_id x
    %key = memref.load %keys[%i] : memref<?xindex>
    tile.atomic_rmw add %v, %m[%key] order(relaxed) : i32, memref<?xi32>
    %seen = tile.atomic_load %m[%key] order(relaxed) : i32, memref<?xi32>
    gpu.return
  }
}
