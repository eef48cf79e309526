// RUN: tile-opt %s --tile-share-divisors | FileCheck %s

// CHECK-LABEL: @floats
func.func @floats(%a: f32, %b: f32, %c: f32, %d: f32, %by: f32) -> (f32, f32, f32, f32) {
  // CHECK: arith.divf %{{.*}}, %arg4
  // CHECK-NOT: arith.divf
  // CHECK: scf.if
  // CHECK-COUNT-8: math.fma
  // CHECK: else
  // CHECK: scf.for
  // CHECK-NEXT: arith.divf
  // CHECK-NOT: arith.divf
  %0 = arith.divf %a, %by : f32
  %1 = arith.divf %b, %by : f32
  %2 = arith.divf %c, %by : f32
  %3 = arith.divf %d, %by : f32
  return %0, %1, %2, %3 : f32, f32, f32, f32
}

// CHECK-LABEL: @each_needs_the_last
func.func @each_needs_the_last(%a: f32, %by: f32) -> f32 {
  // CHECK-NOT: scf.if
  %0 = arith.divf %a, %by : f32
  %1 = arith.divf %0, %by : f32
  %2 = arith.divf %1, %by : f32
  %3 = arith.divf %2, %by : f32
  return %3 : f32
}

// CHECK-LABEL: @integers
func.func @integers(%a: index, %b: index, %c: index, %d: index, %by: index) -> (index, index, index, index) {
  // CHECK-COUNT-4: arith.mului_extended
  %0 = arith.divui %a, %by : index
  %1 = arith.remui %b, %by : index
  %2 = arith.divui %c, %by : index
  %3 = arith.ceildivui %d, %by : index
  return %0, %1, %2, %3 : index, index, index, index
}
