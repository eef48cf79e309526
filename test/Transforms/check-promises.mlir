// RUN: tile-opt %s --tile-check-promises=chip=sm_90 | FileCheck %s --implicit-check-not=cf.assert

// CHECK-LABEL: @accesses
func.func @accesses(%v: vector<2xf32>, %m: memref<8xf32>, %i: index) {
  %last = arith.constant 6 : index
  // CHECK: cf.assert {{.*}}in_bounds
  // CHECK-NEXT: tile.atomic_rmw
  tile.atomic_rmw add %v, %m[%i] order(relaxed) in_bounds : vector<2xf32>, memref<8xf32>
  // CHECK: cf.assert {{.*}}align
  // CHECK-NEXT: tile.atomic_store
  tile.atomic_store %v, %m[%i] order(relaxed) align(8) : vector<2xf32>, memref<8xf32>
  // These promise nothing, and something that is plainly true.
  tile.atomic_load %m[%i] order(relaxed) : vector<2xf32>, memref<8xf32>
  tile.atomic_load %m[%last] order(relaxed) align(4) in_bounds : vector<2xf32>, memref<8xf32>
  return
}

// CHECK-LABEL: @lane_masks
func.func @lane_masks(%p: i1, %lanes: i64) {
  // CHECK: cf.assert {{.*}} "the mask names an absent lane"
  // CHECK: cf.assert {{.*}} "the mask does not name the calling lane"
  // CHECK-NEXT: tile.vote
  tile.vote any %p mask(%lanes)
  tile.ballot %p
  return
}

// CHECK-LABEL: @each_axis
func.func @each_axis(%m: memref<4x8xf32>, %i: index, %j: index) {
  %c6 = arith.constant 6 : index
  // CHECK: cf.assert {{.*}}axis 0
  // CHECK: cf.assert {{.*}}axis 1
  // CHECK-NEXT: memref.load
  %x = memref.load %m[%i, %j] : memref<4x8xf32>
  // CHECK: cf.assert {{.*}}axis 0
  // CHECK: cf.assert {{.*}}axis 1
  // CHECK-NEXT: vector.load
  %v = vector.load %m[%i, %c6] : memref<4x8xf32>, vector<4xf32>
  return
}
