// RUN: tile-opt %s --convert-tensor-to-tile --verify-diagnostics | FileCheck %s --implicit-check-not=linalg.

#rows = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}

// CHECK-LABEL: @nan_rules
func.func @nan_rules(%t: tensor<8x96xf32>, %s: tensor<8xf32>) -> tensor<8xf32> {
  // CHECK: %[[FIRST:.*]] = tile.reduce max %{{.*}} axis(1) init(%arg1) nan(propagate)
  %a = linalg.reduce { arith.maximumf } ins(%t : tensor<8x96xf32>) outs(%s : tensor<8xf32>) dimensions = [1]
  // CHECK: tile.reduce min %{{.*}} axis(1) init(%[[FIRST]]) nan(ignore)
  %b = linalg.reduce { arith.minnumf } ins(%t : tensor<8x96xf32>) outs(%a : tensor<8xf32>) dimensions = [1]
  return %b : tensor<8xf32>
}

// CHECK-LABEL: @map_then_reduce
func.func @map_then_reduce(%t: tensor<8x96xf16>, %s: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
  // What does not vary stays a scalar.
  // CHECK: arith.mulf %arg2, %arg2 : f32
  // CHECK: %[[TERM:.*]] = arith.mulf {{.*}} fastmath<contract> : tensor<8x96xf32>
  // CHECK: tile.reduce add %[[TERM]] axis(1)
  %r = linalg.generic #rows ins(%t : tensor<8x96xf16>) outs(%s : tensor<8xf32>) {
  ^bb0(%v: f16, %sum: f32):
    %scale = arith.mulf %x, %x : f32
    %wide = arith.extf %v : f16 to f32
    %term = arith.mulf %wide, %scale fastmath<contract> : f32
    %next = arith.addf %term, %sum : f32
    linalg.yield %next : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @not_associative
func.func @not_associative(%t: tensor<8x96xf32>, %s: tensor<8xf32>) -> tensor<8xf32> {
  // CHECK: scf.for {{.*}} iter_args(%[[SO_FAR:.*]] = %arg1)
  // CHECK: arith.divf %[[SO_FAR]], %{{.*}} : tensor<8xf32>
  // expected-remark@+1 {{not known to be associative}}
  %r = linalg.reduce { arith.divf } ins(%t : tensor<8x96xf32>) outs(%s : tensor<8xf32>) dimensions = [1]
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @kept_axis_of_one
func.func @kept_axis_of_one(%t: tensor<8x96xi1>, %s: tensor<8x1xi1>) -> tensor<8x1xi1> {
  // CHECK: tile.reduce or {{.*}} -> tensor<8xi1>
  // CHECK: tile.reshape {{.*}} -> tensor<8x1xi1>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, 0)>], iterator_types = ["parallel", "reduction"]}
      ins(%t : tensor<8x96xi1>) outs(%s : tensor<8x1xi1>) {
  ^bb0(%v: i1, %any: i1):
    %next = arith.ori %v, %any : i1
    linalg.yield %next : i1
  } -> tensor<8x1xi1>
  return %r : tensor<8x1xi1>
}

// CHECK-LABEL: @extreme_of_indices
func.func @extreme_of_indices(%t: tensor<8x96xindex>, %s: tensor<8xindex>) -> tensor<8xindex> {
  // CHECK-NOT: scf.for
  // CHECK: tile.reduce
  %r = linalg.reduce { arith.maxsi } ins(%t : tensor<8x96xindex>) outs(%s : tensor<8xindex>) dimensions = [1]
  return %r : tensor<8xindex>
}
