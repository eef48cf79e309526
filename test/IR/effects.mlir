// Upstream's passes know nothing of convergence, so only effects keep these ops in place.

// RUN: tile-opt %s --cse --loop-invariant-code-motion --control-flow-sink --canonicalize --cse | FileCheck %s

func.func private @use(i1, i64, i64, i64, i1, i32, i32, i32, tensor<i32>, tensor<8xi32>)

// CHECK-LABEL: @not_hoisted
func.func @not_hoisted(%p: i1, %v: i32, %t: tensor<8xi32>, %m: !llvm.ptr, %from: index, %to: index, %step: index) {
  // CHECK-NEXT: scf.for
  scf.for %i = %from to %to step %step {
    %0 = tile.vote any %p
    %1 = tile.ballot %p
    %2 = tile.active_mask
    %3 = tile.match any %v : i32
    %4 = tile.elect
    %5 = tile.shuffle xor %v, %v : i32
    %6 = tile.group_reduce add %v over(warp) : i32
    %7 = tile.atomic_load %m order(relaxed) : i32, !llvm.ptr
    %8 = tile.reduce add %t axis(0) : tensor<8xi32> -> tensor<i32>
    %9 = tile.scan add %t axis(0) : tensor<8xi32>
    func.call @use(%0, %1, %2, %3, %4, %5, %6, %7, %8, %9) : (i1, i64, i64, i64, i1, i32, i32, i32, tensor<i32>, tensor<8xi32>) -> ()
  }
  return
}

// CHECK-LABEL: @not_sunk
func.func @not_sunk(%p: i1, %v: i32, %t: tensor<8xi32>) {
  %0 = tile.vote any %p
  %1 = tile.ballot %p
  %2 = tile.active_mask
  %3 = tile.match any %v : i32
  %4 = tile.elect
  %5 = tile.shuffle xor %v, %v : i32
  %6 = tile.group_reduce add %v over(warp) : i32
  %7 = tile.group_scan add %v over(warp) : i32
  %8:2 = tile.arg_reduce max %t axis(0) : tensor<8xi32> -> tensor<i32>, tensor<i32>
  %9 = tile.scan add %t axis(0) : tensor<8xi32>
  // CHECK: scf.if
  // CHECK-NEXT: call @use
  scf.if %p {
    func.call @use(%0, %1, %2, %3, %4, %5, %6, %7, %8#1, %9) : (i1, i64, i64, i64, i1, i32, i32, i32, tensor<i32>, tensor<8xi32>) -> ()
  }
  return
}

// CHECK-LABEL: @not_merged
func.func @not_merged(%p: i1, %m: !llvm.ptr) -> (i64, i64, i32, i32) {
  // CHECK: tile.active_mask
  // CHECK: scf.if
  // CHECK-NEXT: tile.active_mask
  %0 = tile.active_mask
  %1 = scf.if %p -> i64 {
    %inner = tile.active_mask
    scf.yield %inner : i64
  } else {
    scf.yield %0 : i64
  }
  // CHECK-COUNT-2: tile.atomic_load
  %2 = tile.atomic_load %m order(relaxed) : i32, !llvm.ptr
  %3 = tile.atomic_load %m order(relaxed) : i32, !llvm.ptr
  return %0, %1, %2, %3 : i64, i64, i32, i32
}

// CHECK-LABEL: @not_dropped
func.func @not_dropped(%p: i1, %v: i32, %m: !llvm.ptr) {
  // CHECK-NEXT: tile.atomic_rmw
  tile.atomic_rmw add %v, %m order(relaxed) : i32, !llvm.ptr
  // CHECK-NEXT: tile.atomic_cas
  tile.atomic_cas %v, %v, %m order(relaxed) : i32, !llvm.ptr
  // CHECK-NEXT: tile.atomic_load
  tile.atomic_load %m order(acquire) : i32, !llvm.ptr
  // CHECK-NEXT: tile.fence
  tile.fence order(release)
  // CHECK-NEXT: tile.sync_count
  tile.sync_count %p
  // CHECK-NEXT: tile.sync_vote
  tile.sync_vote any %p
  // CHECK-NEXT: tile.sync_warp
  tile.sync_warp
  return
}

// An acquire can bring in writes to any memory.
// CHECK-LABEL: @loads_do_not_cross
func.func @loads_do_not_cross(%data: memref<i32>, %flag: memref<i32>) -> (i32, i32, i32, i32) {
  // CHECK-COUNT-4: memref.load
  %0 = memref.load %data[] : memref<i32>
  tile.atomic_load %flag[] order(acquire) : i32, memref<i32>
  %1 = memref.load %data[] : memref<i32>
  tile.fence order(acquire)
  %2 = memref.load %data[] : memref<i32>
  tile.sync_warp
  %3 = memref.load %data[] : memref<i32>
  return %0, %1, %2, %3 : i32, i32, i32, i32
}

// CHECK-LABEL: @plain_tile_loads_merge
func.func @plain_tile_loads_merge(%m: memref<?xi32>, %i: index) -> (tensor<8xi32>, tensor<8xi32>, tensor<8xi32>) {
  // CHECK-NEXT: %[[BEFORE:.*]] = tile.load
  %0 = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  %1 = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  // CHECK-NEXT: tile.iota
  %n = tile.iota axis(0) : tensor<8xi32>
  // CHECK-NEXT: tile.store
  tile.store %n, %m[%i] : tensor<8xi32>, memref<?xi32>
  // CHECK-NEXT: %[[AFTER:.*]] = tile.load
  %2 = tile.load %m[%i] : tensor<8xi32>, memref<?xi32>
  // CHECK-NEXT: return %[[BEFORE]], %[[BEFORE]], %[[AFTER]]
  return %0, %1, %2 : tensor<8xi32>, tensor<8xi32>, tensor<8xi32>
}
