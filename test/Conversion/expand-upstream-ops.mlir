// RUN: tile-opt %s --tile-expand-upstream-ops=chip=gfx942 | FileCheck %s \
// RUN:   --implicit-check-not='{{affine\.|subview|transfer_read}}'

// CHECK-LABEL: @views_and_transfers
func.func @views_and_transfers(%m: memref<8x8xf32>, %i: index, %pad: f32) -> vector<4xf32> {
  %j = affine.apply affine_map<(i) -> (3 * i)>(%i)
  // CHECK: memref.reinterpret_cast
  %row = memref.subview %m[%j, 0] [1, 8] [1, 1] : memref<8x8xf32> to memref<8xf32, strided<[1], offset: ?>>
  // CHECK: vector.load
  %v = vector.transfer_read %row[%i], %pad {in_bounds = [true]} : memref<8xf32, strided<[1], offset: ?>>, vector<4xf32>
  return %v : vector<4xf32>
}

// CHECK-LABEL: @warp_size
func.func @warp_size() -> index {
  // CHECK-NEXT: arith.constant 64 : index
  %size = gpu.subgroup_size : index
  return %size : index
}
