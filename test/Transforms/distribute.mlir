// Only thread-level ops are left. Every barrier, fence and exchange is listed.

// RUN: tile-opt %s --tile-infer-layouts=chip=sm_90 --tile-place-barriers=chip=sm_90 --tile-distribute=chip=sm_90 \
// RUN:   | FileCheck %s --implicit-check-not='{{tensor|nvvm|rocdl|barrier|tile\.(fence|group|hw\.scratch)}}'
// RUN: not tile-opt %s --tile-distribute=chip=sm_90 2>&1 | FileCheck %s --check-prefix=EARLY

// EARLY: error: {{.*}} needs layouts that fit together; run --tile-infer-layouts first

#block = array<i32: 128, 1, 1>
#acc = #tile.layout<mma_sync 64x8 warps 4x1>
#swapped = #tile.layout<[t8:4, r2:1, t4:32], [r2:2, t4:1]>
#rows = #tile.layout<[t64:1], [t2:64, r4:1]>
!flag = memref<i32, 1>

// CHECK-LABEL: @a_release_waits_for_the_block
func.func @a_release_waits_for_the_block(%flag: !flag) attributes {gpu.known_block_size = #block} {
  %one = arith.constant dense<1> : tensor<i32>
  // CHECK: gpu.barrier
  // CHECK: scf.if
  // CHECK:   tile.fence order(release) scope(system)
  // CHECK:   tile.multi_access atomic_rmw{{.*}} kind(add) scope(system) observed
  tile.atomic_rmw add %one, %flag[] order(release) scope(system) : tensor<i32>, !flag
  return
}

// CHECK-LABEL: @an_acquire_holds_the_block_back
func.func @an_acquire_holds_the_block_back(%flag: !flag) attributes {gpu.known_block_size = #block} {
  %one = arith.constant dense<1> : tensor<i32>
  // CHECK: scf.if
  // CHECK:   tile.multi_access atomic_rmw{{.*}} kind(add) observed
  // CHECK:   tile.fence order(acquire)
  // CHECK: gpu.barrier
  tile.atomic_rmw add %one, %flag[] order(acquire) : tensor<i32>, !flag
  return
}

// The barrier that hands the ticket round is also the acquire's.
// CHECK-LABEL: @a_ticket
func.func @a_ticket(%flag: !flag) -> i32 attributes {gpu.known_block_size = #block} {
  %one = arith.constant dense<1> : tensor<i32>
  // CHECK: tile.fence order(acquire)
  // CHECK: tile.hw.scratch
  // CHECK: gpu.barrier
  %old = tile.atomic_rmw add %one, %flag[] order(acquire) : tensor<i32>, !flag
  %ticket = tensor.extract %old[] : tensor<i32>
  return %ticket : i32
}

// CHECK-LABEL: @all_rows_share_one_reduction
func.func @all_rows_share_one_reduction(%v: vector<4xf32>) attributes {gpu.known_block_size = #block} {
  %t = tile.from_fragment %v : vector<4xf32> -> tensor<64x8xf32, #acc>
  // CHECK-COUNT-2: arith.maximumf
  // CHECK: tile.group_reduce max {{.*}} size(4) {{.*}}nan(propagate) : vector<2xf32>
  %top = tile.reduce max %t axis(1) nan(propagate) : tensor<64x8xf32, #acc> -> tensor<64xf32>
  return
}

// CHECK-LABEL: @conversions
func.func @conversions(%v: vector<4xf32>) -> vector<4xf32> attributes {gpu.known_block_size = #block} {
  %t = tile.from_fragment %v : vector<4xf32> -> tensor<64x8xf32, #acc>
  %renamed = tile.convert_layout %t : tensor<64x8xf32, #acc> -> tensor<64x8xf32, #swapped>
  // CHECK: math.absf
  %plain = math.absf %renamed : tensor<64x8xf32, #swapped>
  // CHECK: tile.hw.scratch
  // CHECK: tile.hw.barrier
  %moved = tile.convert_layout %plain : tensor<64x8xf32, #swapped> -> tensor<64x8xf32, #rows>
  %result = tile.to_fragment %moved : tensor<64x8xf32, #rows> -> vector<4xf32>
  return %result : vector<4xf32>
}

// CHECK-LABEL: @an_access_stays_one_op
func.func @an_access_stays_one_op(%m: memref<?xf16, 1>, %i: index) attributes {gpu.known_block_size = #block} {
  %t = arith.constant dense<1.0> : tensor<4096xf16>
  // CHECK-NOT: scf.if
  // CHECK: tile.multi_access atomic_rmw{{.*}} %arg0[%arg1] window [4096]
  // CHECK-SAME: runs {{\[}}[0], [1024], [2048], [3072]] along(0) kind(add) : vector<8xf16>
  // CHECK-NEXT: return
  tile.atomic_rmw add %t, %m[%i] order(relaxed) : tensor<4096xf16>, memref<?xf16, 1>
  return
}

// CHECK-LABEL: @a_stored_result_stays_with_its_owner
func.func @a_stored_result_stays_with_its_owner(%m: memref<8xi32, 1>, %out: memref<8xi32, 3>, %i: index)
    attributes {gpu.known_block_size = #block} {
  %t = arith.constant dense<1> : tensor<8xi32>
  // CHECK: tile.multi_access atomic_rmw
  // CHECK: tile.multi_access store
  %old = tile.atomic_rmw add %t, %m[%i] order(relaxed) : tensor<8xi32>, memref<8xi32, 1>
  tile.store %old, %out[%i] : tensor<8xi32>, memref<8xi32, 3>
  return
}
