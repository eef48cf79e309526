// A kernel need not be outlined first.

// RUN: tile-opt %s --convert-gpu-to-tile | FileCheck %s

// CHECK-LABEL: @launch
// CHECK: gpu.launch
// CHECK: %[[FIRST:.*]] = arith.cmpi
// CHECK: %[[TERM:.*]] = arith.select %[[FIRST]]
// CHECK: tile.group_reduce add %[[TERM]] over(block)
// CHECK: scf.if %[[FIRST]]
// CHECK-NEXT: tile.atomic_rmw
func.func @launch(%m: memref<f32>, %v: f32, %n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %diagonal = arith.cmpi eq, %tx, %ty : index
    scf.if %diagonal {
      %r = gpu.all_reduce add %v {} : (f32) -> f32
      %old = memref.atomic_rmw addf %r, %m[] : (f32, memref<f32>) -> f32
    }
    gpu.terminator
  }
  return
}
